"""`greedy-tokenizer show`."""

import json
import re
import sys
from itertools import cycle
from typing import Annotated, Any

from rich.console import Console
from rich.text import Text
from typer import Argument, Option
from typer.core import TyperCommand

from ..support.terminal import visible
from . import options

_COLOURS = "light_sky_blue1", "pale_green1", "khaki1", "light_pink1", "plum2"
_DASHED_TEXT = re.compile(r"-[\d.]+$|-[^=]*\s")


class ShowCommand(TyperCommand):
    """Takes "-5" and "- a list item" for TEXT, although they begin as options do."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        texts = list(filter(_DASHED_TEXT.match, args))
        if texts and "--" not in args:
            args = [*(argument for argument in args if argument not in texts), "--", *texts]
        return super().parse_args(ctx, args)


def show(
    source: options.Tokenizer,
    text: Annotated[
        str, Argument(metavar="[TEXT]", help="By default, standard input.", show_default=False)
    ] = "-",
    no_special_tokens: Annotated[
        bool, Option("--no-special-tokens", help="Leave out BOS, EOS and the like.")
    ] = False,
    as_json: options.AsJson = False,
    revision: options.Revision = None,
    trust_remote_code: options.TrustRemoteCode = False,
) -> None:
    """Print a text's tokens and their ids."""
    from ..opening.tokenizer import open_greedy
    from ..storage.files import decode_text

    if text == "-":
        text = decode_text(sys.stdin.buffer.read(), "standard input")
    tokenizer = open_greedy(source, revision, trust_remote_code)
    ids = tokenizer.encode(text, add_special_tokens=not no_special_tokens)
    tokens = tokenizer.convert_ids_to_tokens(ids)
    if as_json:
        print(json.dumps({"ids": ids, "tokens": tokens}))
        return

    definition, line = tokenizer.engine.definition, Text()
    pieces = definition.vocabulary.token_bytes
    for token_id, token, colour in zip(ids, tokens, cycle(_COLOURS), strict=False):
        if token_id not in definition.added:
            token = pieces[token_id].decode(errors="backslashreplace")
        line.append(visible(token), f"black on {colour}").append(f"[{token_id}] ", "dim")
    console = Console(soft_wrap=True, highlight=False)
    console.print(line)
    console.print(f"{len(ids):,} tokens, {len(text.encode()):,} bytes")
