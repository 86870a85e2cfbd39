"""Reads the settings that a source's own class adds to those of every tokenizer."""

from collections.abc import Collection
from inspect import signature
from typing import Any

from ..definition.definition import Definition
from ..definition.template import Template
from .probing import own_classes

TEMPLATE_OF_LANGUAGE = {"src_lang": "post_processor", "tgt_lang": "target_post_processor"}
_NOT_SETTINGS = "_tokens", "_token_id", "_file", "_path", "vocab", "merges"


def class_settings_of(tokenizer: Any, carried: Collection[str]) -> dict[str, Any]:
    """Its constructor's keywords and its properties, with their values where those are plain."""
    names: set[str] = set()
    for kind in own_classes(tokenizer):
        parameters = signature(kind).parameters.values()
        names |= {p.name for p in parameters if p.default is not p.empty}
        names |= {n for n, value in vars(kind).items() if getattr(value, "fset", None)}
    given = getattr(tokenizer, "init_kwargs", {})
    values = {
        name: getattr(tokenizer, name, given.get(name))
        for name in sorted(names.difference(carried))
        if not name.startswith("_") and not name.endswith(_NOT_SETTINGS)
    }
    return {name: v if isinstance(v, int | float | str) else None for name, v in values.items()}


def language_tokens_of(tokenizer: Any, definition: Definition) -> dict[str, str] | None:
    """For M2M100 this is `{"src_lang": "__en__", "tgt_lang": "__fr__"}`.

    None unless each of the two templates has the token of its language.
    """
    found = {}
    for name, section in TEMPLATE_OF_LANGUAGE.items():
        template = Template(getattr(definition, section) or [])
        for token_id in template.before + template.after:
            token = definition.tokens[token_id]
            if token.strip("_") == str(getattr(tokenizer, name, None)).strip("_"):
                found[name] = token
    return found if len(found) == len(TEMPLATE_OF_LANGUAGE) else None
