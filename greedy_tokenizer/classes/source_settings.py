"""What both classes do with the settings of a mocked source's own class."""

from dataclasses import replace
from typing import Any

from transformers import BatchEncoding

from ..definition.components import Sections
from ..definition.definition import Definition
from ..definition.template import renumbered
from ..sources.class_settings import TEMPLATE_OF_LANGUAGE
from .template_methods import TemplateMethods


class SourceSettings(TemplateMethods):
    """A language changes its template. Any other such setting raises, as it would do nothing."""

    source_settings: dict[str, Any] | None = None  # with the values that the mock was made with
    language_tokens: dict[str, str] | None = None  # those that the two templates have now

    def __init__(self, **kwargs: Any) -> None:
        fixed = kwargs.pop("source_settings", None) or {}
        tokens = dict(kwargs.pop("language_tokens", None) or {})
        languages = {name: kwargs.pop(name, None) or tokens[name].strip("_") for name in tokens}
        super().__init__(**kwargs)
        self.language_tokens = tokens
        for name, language in languages.items():
            setattr(self, name, language)
        roles = self.special_tokens_map  # transformers takes any keyword `x_token` for a role
        given, ours = kwargs | roles, set(dir(self)) - roles.keys()
        self.source_settings = {name: fixed[name] for name in fixed if name not in ours}
        for name in self.source_settings.keys() & given.keys():
            setattr(self, name, given[name])

    def __setattr__(self, name: str, value: Any) -> None:
        tokens, fixed = self.language_tokens or {}, self.source_settings or {}
        if name in tokens:
            new = self._language_token(tokens["src_lang"] if value is None else value)
            self._switch_language(TEMPLATE_OF_LANGUAGE[name], tokens[name], new)
            tokens[name] = new  # in place, because shallow copies share the templates
        elif name in fixed and value != fixed[name]:
            raise ValueError(
                f"{name} is a setting of the source's class, which a mock cannot change. Set "
                f"{name}={value!r} on the source, and mock that."
            )
        super().__setattr__(name, value)

    def _language_token(self, language: str) -> str:
        example = (self.language_tokens or {})["src_lang"]
        token = example.replace(example.strip("_"), str(language).strip("_"))
        if token not in self.engine.definition.added_ids:
            raise ValueError(f"there is no language {language!r}: {token!r} is no added token")
        return token

    def _switch_language(self, section: str, old_token: str, new_token: str) -> None:
        def switch(old: Definition) -> Definition:
            new_ids = {old.added_ids[old_token]: old.added_ids[new_token]}
            changed: Sections = {section: renumbered(getattr(old, section), new_ids, old.tokens)}
            return replace(old, **changed)

        if new_token != old_token:
            self._state.edit(switch)

    @property
    def _translates(self) -> bool:
        return bool(self.language_tokens) or "src_lang" in (self.source_settings or ())

    def _translation_inputs(
        self, text: Any, src_lang: str | None, tgt_lang: str | None, **options: Any
    ) -> BatchEncoding:
        if src_lang is None or tgt_lang is None:
            raise ValueError("this model needs a src_lang and a tgt_lang to translate")
        self.src_lang = src_lang
        inputs = self(text, **options)
        inputs["forced_bos_token_id"] = self.convert_tokens_to_ids(self._language_token(tgt_lang))
        return inputs
