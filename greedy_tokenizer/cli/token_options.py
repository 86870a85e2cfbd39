"""The options that give a new tokenizer its special tokens and its chat template."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

_ESCAPES = {r"\n": "\n", r"\r": "\r", r"\t": "\t", "\\\\": "\\"}


def token_text(typed: str) -> str:
    r"""With `\n`, `\r`, `\t` and `\\` read as escapes: shells make them hard to type."""
    if not typed:
        raise typer.BadParameter("a token cannot be empty")
    return re.sub(r"\\[nrt\\]", lambda match: _ESCAPES[match[0]], typed)


def _token_option(flag: str, meaning: str) -> Any:
    return typer.Option(flag, parser=token_text, metavar="TOKEN", help=meaning)


BosToken = Annotated[str | None, _token_option("--bos-token", "What begins a text.")]
EosToken = Annotated[str | None, _token_option("--eos-token", "What ends a text.")]
UnkToken = Annotated[str | None, _token_option("--unk-token", "What stands for unknown text.")]
PadToken = Annotated[str | None, _token_option("--pad-token", "What fills short rows.")]
SepToken = Annotated[str | None, _token_option("--sep-token", "What parts two texts.")]
ClsToken = Annotated[str | None, _token_option("--cls-token", "What stands for a whole text.")]
MaskToken = Annotated[str | None, _token_option("--mask-token", "What hides a token.")]
SpecialTokens = Annotated[
    list[str] | None,
    _token_option("--special-token", "A special token without a role. Can be repeated."),
]
ChatTemplate = Annotated[
    Path | None, typer.Option("--chat-template", metavar="FILE", help="A Jinja chat template.")
]


def token_settings(
    special_tokens: list[str] | None, chat_template: Path | None, **roles: str | None
) -> dict[str, Any]:
    """A tokenizer's keywords for the options that were given. `roles` are `eos_token` and kin."""
    from ..opening.chat_template import read_chat_template

    settings = {
        **roles,
        "additional_special_tokens": special_tokens,
        "chat_template": chat_template and read_chat_template(chat_template),
    }
    return {name: value for name, value in settings.items() if value}
