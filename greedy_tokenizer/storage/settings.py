"""A tokenizer's settings, in the form that transformers 4 and 5 both read."""

from collections.abc import Collection, Iterator, Mapping
from copy import deepcopy
from typing import Any

from tokenizers import AddedToken
from transformers import PreTrainedTokenizerBase

from ..support.internals import IS_V4

ROLE_LIST = "additional_special_tokens"  # special tokens without a role of their own
NAMED_ROLES = "extra_special_tokens"  # roles that only some models have, such as `image_token`
MANIFEST = "greedy_tokenizer"  # the key of our own record in tokenizer_config.json

_ROLE_ENDINGS = "_token", "_special_tokens"
_STANDARD = PreTrainedTokenizerBase.SPECIAL_TOKENS_ATTRIBUTES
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
    "language_tokens",
    "source_settings",
    "origin",
)
FLAGS = ("add_bos_token", "add_eos_token", "add_prefix_space")
_OTHER_KEYWORDS = {
    *(ROLE_LIST, NAMED_ROLES, "model_specific_special_tokens", "added_tokens_decoder"),
    *("max_len", "name_or_path", "processor_class", "verbose"),
}


def check_keywords(given: Mapping[str, Any], function: str, also: Collection[str] = ()) -> None:
    """A tokenizer's constructor stores any keyword, so a misspelled one would go unnoticed."""
    known = {*_STANDARD, *_PLAIN, *FLAGS, *_OTHER_KEYWORDS, *also}
    for name, value in given.items():
        if name not in known and not _is_named_role(name, value):
            raise TypeError(f"{function}() got an unexpected keyword argument {name!r}")


def _is_named_role(name: str, value: Any) -> bool:
    """Such as `image_token="<img>"`."""
    is_role = name.endswith("_token") and isinstance(value, str | AddedToken)
    return is_role and name not in (*_STANDARD, "special_token", "use_auth_token")


def settings_of(tokenizer: Any) -> dict[str, Any]:
    given = getattr(tokenizer, "init_kwargs", {})  # has the settings of other versions too
    settings = {name: getattr(tokenizer, name, given.get(name)) for name in _PLAIN}
    # Version 4's wrapper of mistral-common has the usual attributes, but no map of them.
    roles = {name: getattr(tokenizer, name, None) for name in _STANDARD}
    roles |= getattr(tokenizer, "special_tokens_map", {})
    named = {name: str(token) for name, token in roles.items() if token and name != ROLE_LIST}
    settings |= {name: token for name, token in named.items() if name in _STANDARD}
    settings[NAMED_ROLES] = {name: token for name, token in named.items() if name not in _STANDARD}
    settings[ROLE_LIST] = list(
        map(str, getattr(tokenizer, ROLE_LIST if IS_V4 else NAMED_ROLES, None) or [])
    )
    # The stock class knows some roles of a greedy folder only by their saved names.
    if isinstance(texts := given.get(MANIFEST, {}).get("ordinary_tokens"), dict):
        settings = renamed_tokens(settings, texts)
    return {
        name: deepcopy(value) for name, value in settings.items() if value not in (None, [], {})
    }


def for_this_version(settings: dict[str, Any]) -> dict[str, Any]:
    """Version 5 gave the name of the named extra tokens to the list of them."""
    settings = dict(settings)
    listed, extra = settings.pop(ROLE_LIST, None) or [], settings.pop(NAMED_ROLES, None) or {}
    named = settings.pop("model_specific_special_tokens", None) or {}
    named = named | {n: settings.pop(n) for n in list(settings) if _is_named_role(n, settings[n])}
    if isinstance(extra, dict):
        named = named | extra
    else:
        listed = extra
    names = (ROLE_LIST, NAMED_ROLES) if IS_V4 else (NAMED_ROLES, "model_specific_special_tokens")
    return settings | {
        name: value for name, value in zip(names, (listed, named), strict=True) if value
    }


def special_tokens_in(settings: dict[str, Any]) -> Iterator[str | AddedToken]:
    for name, value in settings.items():
        if name.endswith(_ROLE_ENDINGS):
            group = value.values() if isinstance(value, dict) else value
            tokens = [value] if isinstance(value, str | AddedToken | bool | None) else group
            yield from (token for token in tokens if isinstance(token, str | AddedToken))


def named_templates(chat_template: Any) -> dict[str, str]:
    """transformers has one template as a string, and several as a dict or, when saved, a list."""
    if isinstance(chat_template, list):
        return {entry["name"]: entry["template"] for entry in chat_template}
    return {"default": chat_template} if isinstance(chat_template, str) else chat_template or {}


def listed_templates(chat_template: Any) -> list[dict[str, str]]:
    return [{"name": n, "template": t} for n, t in named_templates(chat_template).items()]


def edge_tokens(settings: dict[str, Any]) -> dict[str, str]:
    return {name: str(settings[name]) for name in ("bos_token", "eos_token") if settings.get(name)}


def renamed_tokens(settings: dict[str, Any], new_names: dict[str, str]) -> dict[str, Any]:
    def rename(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: rename(token) for name, token in value.items()}
        if isinstance(value, list | tuple):
            return list(map(rename, value))
        return new_names.get(str(value), value) if isinstance(value, str | AddedToken) else value

    return {name: rename(v) if name.endswith(_ROLE_ENDINGS) else v for name, v in settings.items()}
