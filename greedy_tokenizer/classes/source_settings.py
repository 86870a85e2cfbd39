"""What a mock does with the settings of its source's own class.

Setting `src_lang` or `tgt_lang` changes a template. Any other such setting, like `do_lower_case`,
was built into the mock, so giving it a new value raises.
"""

from dataclasses import replace
from functools import partial
from typing import Any

from transformers import BatchEncoding

from ..definition.components import Sections
from ..definition.definition import Definition
from ..definition.template import renumbered
from ..sources.class_settings import TEMPLATE_OF_LANGUAGE


def take_keywords(keywords: dict[str, Any]) -> tuple[dict[str, Any], ...]:
    """Out of a constructor's keywords: the fixed settings, the language tokens, the languages."""
    fixed = keywords.pop("source_settings", None) or {}
    tokens = dict(keywords.pop("language_tokens", None) or {})
    languages = {name: keywords.pop(name, None) or tokens[name].strip("_") for name in tokens}
    return fixed, tokens, languages


def apply_keywords(tokenizer: Any, taken: tuple[dict[str, Any], ...], rest: dict[str, Any]) -> None:
    fixed, tokenizer.language_tokens, languages = taken
    for name, language in languages.items():
        setattr(tokenizer, name, language)
    roles = tokenizer.special_tokens_map  # transformers takes any keyword `x_token` for a role
    given, ours = rest | roles, set(dir(tokenizer)) - roles.keys()
    tokenizer.source_settings = {name: fixed[name] for name in fixed if name not in ours}
    for name in tokenizer.source_settings.keys() & given.keys():
        setattr(tokenizer, name, given[name])


def before_setting(tokenizer: Any, name: str, value: Any) -> None:
    tokens, fixed = tokenizer.language_tokens or {}, tokenizer.source_settings or {}
    if name in tokens:
        new = _token_of_language(tokenizer, tokens["src_lang"] if value is None else value)
        if new != tokens[name]:
            tokenizer._state.edit(partial(_with_language, name, tokens[name], new))
            tokens[name] = new  # in place, because shallow copies share the templates
    elif name in fixed and value != fixed[name]:
        raise ValueError(
            f"{name} is a setting of the source's class, which a mock cannot change. Set "
            f"{name}={value!r} on the source, and mock that."
        )


def translation_inputs_of(tokenizer: Any) -> Any:
    """The function that the translation pipeline calls, or None if this does not translate."""

    def inputs(text: Any, src_lang: Any, tgt_lang: Any, **options: Any) -> BatchEncoding:
        if src_lang is None or tgt_lang is None:
            raise ValueError("this model needs a src_lang and a tgt_lang to translate")
        tokenizer.src_lang = src_lang
        result, target = tokenizer(text, **options), _token_of_language(tokenizer, tgt_lang)
        result["forced_bos_token_id"] = tokenizer.convert_tokens_to_ids(target)
        return result

    translates = tokenizer.language_tokens or "src_lang" in (tokenizer.source_settings or ())
    return inputs if translates else None


def _token_of_language(tokenizer: Any, language: str) -> str:
    """Written like the token that the tokenizer has now: `__fr__` beside `__en__`."""
    example = (tokenizer.language_tokens or {})["src_lang"]
    token = example.replace(example.strip("_"), str(language).strip("_"))
    if token not in tokenizer.engine.definition.added_ids:
        raise ValueError(f"there is no language {language!r}: {token!r} is no added token")
    return token


def _with_language(name: str, old_token: str, new_token: str, old: Definition) -> Definition:
    section, ids = TEMPLATE_OF_LANGUAGE[name], {old.added_ids[old_token]: old.added_ids[new_token]}
    changed: Sections = {section: renumbered(getattr(old, section), ids, old.tokens)}
    return replace(old, **changed)
