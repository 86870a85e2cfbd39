"""`greedy-tokenizer show`."""

import json
import os
import shlex
import sys
from itertools import cycle
from typing import Annotated, Any

from rich.console import Console
from typer import Argument, BadParameter, Option, style

from ..support.terminal import note, readable, write_exactly
from . import options

_COLOURS = 153, 156, 228, 217, 183  # pale ones, of a terminal's 256
_IDS_AT_A_TIME = 1 << 16


def show(
    source: options.Tokenizer,
    text: Annotated[
        str, Argument(metavar="[TEXT]", help="By default, standard input.", show_default=False)
    ] = "-",
    only_ids: Annotated[bool, Option("--ids", help="Print the ids alone, as for decode.")] = False,
    no_special_tokens: Annotated[
        bool, Option("--no-special-tokens", help="Leave out BOS, EOS and the like.")
    ] = False,
    as_json: options.AsJson = False,
    revision: options.Revision = None,
    trust_remote_code: options.TrustRemoteCode = False,
) -> None:
    """Print a text's tokens and their ids."""
    if only_ids and as_json:
        raise BadParameter("--ids and --json exclude each other.")
    if text != "-" and os.path.isfile(text):
        note(
            "This shows the file's name, not its content. For that, use standard input: "
            f"greedy-tokenizer show {shlex.quote(source)} < {shlex.quote(text)}"
        )

    from ..opening.tokenizer import open_as_is
    from ..storage.files import decode_text

    tokenizer = open_as_is(source, revision, trust_remote_code)
    data = sys.stdin.buffer.read() if text == "-" else os.fsencode(text)
    text = decode_text(data, "standard input" if text == "-" else "TEXT")
    if only_ids:  # with any BOM, so that `decode` gives the same bytes back
        return _print_ids(tokenizer, data.decode(), not no_special_tokens)
    ids = tokenizer.encode(text, add_special_tokens=not no_special_tokens)
    if as_json:
        print(json.dumps({"ids": ids, "tokens": tokenizer.convert_ids_to_tokens(ids)}))
    else:
        _print_tokens(tokenizer, ids)
        print(f"{len(ids):,} tokens, {len(text.encode()):,} bytes")


def _print_ids(tokenizer: Any, text: str, add_special_tokens: bool) -> None:
    """With NumPy, as a Python object for each id would take several times as long as encoding."""
    import numpy as np

    if hasattr(tokenizer, "encode_arrays"):
        ids, _ = tokenizer.encode_arrays([text], add_special_tokens)
    else:
        ids = np.array(tokenizer.encode(text, add_special_tokens=add_special_tokens), int)
    # The items of this array have one width, and NumPy pads the shorter ones with NUL.
    written = np.array([b"%d " % token_id for token_id in range(ids.max(initial=0) + 1)])
    write_exactly(written[ids].tobytes().translate(None, b"\0").decode().rstrip() + "\n")


def _print_tokens(tokenizer: Any, ids: list[int]) -> None:
    from ..opening.token_table import TokenTable

    token_bytes = TokenTable(tokenizer).token_bytes
    texts = {token_id: readable(token_bytes[token_id]) for token_id in set(ids)}
    forms = ["{}[{}] "]
    if (console := Console()).color_system and not console.no_color:
        forms = [style("{}", fg="black", bg=bg) + style("[{}] ", dim=True) for bg in _COLOURS]
    shown = [{i: form.format(text, i) for i, text in texts.items()} for form in forms]
    for start in range(0, len(ids), _IDS_AT_A_TIME):
        part = ids[start : start + _IDS_AT_A_TIME]
        write_exactly("".join(map(dict.__getitem__, cycle(shown), part)))
    write_exactly("\n")
