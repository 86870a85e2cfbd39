"""`greedy-tokenizer show`."""

import json
import sys
from argparse import Namespace
from itertools import cycle

from rich.console import Console
from rich.text import Text

from ..console.opening import open_greedy
from ..console.terminal import visible
from ..storage.files import decode_text

_COLOURS = "light_sky_blue1", "pale_green1", "khaki1", "light_pink1", "plum2"


def run(args: Namespace) -> None:
    text = decode_text(sys.stdin.buffer.read(), "standard input") if args.text == "-" else args.text
    tokenizer = open_greedy(args.source, args.revision, args.trust_remote_code)
    ids = tokenizer.encode(text, add_special_tokens=not args.no_special_tokens)
    tokens = tokenizer.convert_ids_to_tokens(ids)
    if args.json:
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
