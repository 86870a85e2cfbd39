"""A tokenizer's settings, in the form that transformers 4 and 5 both read."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from tokenizers import AddedToken
from transformers import PreTrainedTokenizerBase

LISTED, NAMED = "additional_special_tokens", "extra_special_tokens"

_STANDARD = PreTrainedTokenizerBase.SPECIAL_TOKENS_ATTRIBUTES
IS_V4 = LISTED in _STANDARD
_PLAIN = (
    "model_max_length",
    "padding_side",
    "truncation_side",
    "model_input_names",
    "clean_up_tokenization_spaces",
    "split_special_tokens",
    "chat_template",
    "chat_control_tokens",
    "sanitize_control_tokens",
    "response_template",
)


def settings_of(tokenizer: Any) -> dict[str, Any]:
    given = getattr(tokenizer, "init_kwargs", {})  # has the settings of other versions too
    settings = {name: getattr(tokenizer, name, given.get(name)) for name in _PLAIN}
    # Version 4's wrapper of mistral-common has the usual attributes, but no map of them.
    roles = {name: getattr(tokenizer, name, None) for name in _STANDARD}
    roles |= getattr(tokenizer, "special_tokens_map", {})
    named = {name: str(token) for name, token in roles.items() if token and name != LISTED}
    settings |= {name: token for name, token in named.items() if name in _STANDARD}
    settings[NAMED] = {name: token for name, token in named.items() if name not in _STANDARD}
    settings[LISTED] = list(map(str, getattr(tokenizer, LISTED if IS_V4 else NAMED, None) or []))
    return {
        name: deepcopy(value) for name, value in settings.items() if value not in (None, [], {})
    }


def for_this_version(settings: dict[str, Any]) -> dict[str, Any]:
    """Version 5 gave the name of the named extra tokens to the list of them."""
    settings = dict(settings)
    listed, extra = settings.pop(LISTED, None) or [], settings.pop(NAMED, None) or {}
    named = settings.pop("model_specific_special_tokens", None) or {}
    if isinstance(extra, dict):
        named = named | extra
    else:
        listed = extra
    names = (LISTED, NAMED) if IS_V4 else (NAMED, "model_specific_special_tokens")
    return settings | {
        name: value for name, value in zip(names, (listed, named), strict=True) if value
    }


def special_tokens_in(settings: dict[str, Any]) -> Iterator[str | AddedToken]:
    for name, value in settings.items():
        if name.endswith(("_token", "_special_tokens")):
            group = value.values() if isinstance(value, dict) else value
            tokens = [value] if isinstance(value, str | AddedToken | bool | None) else group
            yield from (token for token in tokens if isinstance(token, str | AddedToken))


def renamed_tokens(settings: dict[str, Any], new_names: dict[str, str]) -> dict[str, Any]:
    def rename(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: rename(token) for name, token in value.items()}
        return (
            [rename(token) for token in value]
            if isinstance(value, list)
            else new_names.get(value, value)
        )

    names = {*_STANDARD, LISTED, NAMED}
    return {name: rename(value) if name in names else value for name, value in settings.items()}
