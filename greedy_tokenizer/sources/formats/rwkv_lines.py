r"""RWKV's text files: World's `261 '\n\n' 2`, and RWKV-5's `b'\n\n'`, whose id is its place."""

import re
from ast import literal_eval
from itertools import count

from ..documents import Source
from .vocab_file import VocabFile, source_of_rwkv

_LITERAL = r"""([bB]?(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"))"""
_WORLD_LINE = re.compile(rf"(\d{{1,9}})\s+{_LITERAL}\s+(\d{{1,9}})")


def read_world(file: VocabFile) -> Source | None:
    def parse(token_id: str, literal: str, length: str) -> tuple[int, bytes]:
        if len(data := _bytes_of_literal(literal)) != int(length):
            raise ValueError(f"the token has {len(data)} bytes, not {length}")
        return int(token_id), data

    entries = file.entries(_WORLD_LINE, "an id, a quoted token and its length in bytes", parse)
    return source_of_rwkv(file, entries) if entries else None


def read_rwkv5(file: VocabFile) -> Source | None:
    ids, pattern = count(), re.compile(_LITERAL)
    entries = file.entries(pattern, "a quoted token", lambda t: (next(ids), _bytes_of_literal(t)))
    if len(entries.get(0, b"")) > 1:  # the name of the end of a text, such as `<s>`
        return source_of_rwkv(file, entries, entries.pop(0).decode())
    return source_of_rwkv(file, entries) if entries else None


def _bytes_of_literal(literal: str) -> bytes:
    # The pattern admits one string literal and nothing else, so no code can get here.
    token = literal_eval(literal) if "\\" in literal or literal[0] in "bB" else literal[1:-1]
    return token.encode() if isinstance(token, str) else token
