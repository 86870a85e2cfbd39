"""Saves roles that ordinary tokens have, so that the stock class gives the same ids.

On loading, that class makes an added token of every role, and cuts it out of all texts.
So World's `eos_token="\\n\\n"` is saved as a *stand-in*: an added token with the same id, 261,
under a name that no text has.
"""

import json
import re
from collections.abc import Callable
from typing import Any

from ..definition.definition import Definition
from .settings import NAMED_ROLES, named_templates, renamed_tokens, special_tokens_in

_NOTE = "{# The text of a role that is saved under another name #}"
_RESTORING_LINES = re.compile(rf"\A(?:{re.escape(_NOTE)}.*\n)+")


def ordinary_roles(definition: Definition, settings: dict[str, Any]) -> dict[str, int]:
    """The id of each text that has a role and is no special token."""
    ids = {text: definition.id_of_text(text) for text in map(str, special_tokens_in(settings))}
    if lacking := [text for text, token_id in ids.items() if token_id is None]:
        raise ValueError(
            f"the special tokens {lacking} have no ids: add them with add_special_tokens"
        )
    special = {i for i, token in definition.added.items() if token.special}
    return {text: i for text, i in ids.items() if i is not None and i not in special}


def with_stand_ins(settings: dict[str, Any], names: dict[str, str]) -> dict[str, Any]:
    """Rename the roles, and let a chat template still write their text."""
    roles = settings | settings.get(NAMED_ROLES, {})
    lines = {
        role: f"{_NOTE}{{% set {role} = {json.dumps(text, ensure_ascii=False)} %}}\n"
        for role, text in roles.items()
        if role.endswith("_token") and role.isidentifier() and isinstance(text, str)
        if names.get(text, text) != text
    }
    return _with_chat_templates(
        renamed_tokens(settings, names),
        lambda template: "".join(lines[role] for role in lines if role in template) + template,
    )


def without_stand_ins(settings: dict[str, Any], texts: dict[str, str]) -> dict[str, Any]:
    return _with_chat_templates(
        renamed_tokens(settings, texts), lambda template: _RESTORING_LINES.sub("", template)
    )


def _with_chat_templates(settings: dict[str, Any], change: Callable[[str], str]) -> dict[str, Any]:
    def changed(value: Any) -> Any:
        if isinstance(value, list | dict):
            return {name: changed(template) for name, template in named_templates(value).items()}
        return change(value) if isinstance(value, str) else value

    return {k: changed(v) if k == "chat_template" else v for k, v in settings.items()}
