r"""Text files with one token on each line.

RWKV World    261 '\n\n' 2    an id, a Python literal, and its length in bytes
RWKV-5        b'\n\n'         a Python literal, whose id is its place
tiktoken      IHRoZQ== 279    base64, and an id
"""

import re
from ast import literal_eval
from base64 import b64decode
from dataclasses import replace
from itertools import count

from ..documents import Source
from .vocab_file import VocabFile, source_of_bytes, source_of_rwkv

_LITERAL = r"""([bB]?(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"))"""
_RANK_LINE = re.compile(r"([A-Za-z0-9+/]+={0,2}|=)\s+(\d{1,9})")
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


def read_tiktoken(file: VocabFile) -> Source | None:
    def parse(token: str, rank: str) -> tuple[int, bytes]:
        return int(rank), b"" if token == "=" else b64decode(token, validate=True)

    entries = file.entries(_RANK_LINE, "a base64 token and its rank", parse)
    return replace(source_of_bytes(entries, {}), is_bare_bpe=True) if entries else None
