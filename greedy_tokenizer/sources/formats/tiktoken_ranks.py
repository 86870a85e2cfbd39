"""tiktoken's files, with a token in base64 and its id on each line: `IHRoZQ== 279`."""

import re
from base64 import b64decode
from dataclasses import replace

from ..documents import Source
from .vocab_file import VocabFile, source_of_bytes

_RANK_LINE = re.compile(r"([A-Za-z0-9+/]+={0,2}|=)\s+(\d{1,9})")


def read_tiktoken(file: VocabFile) -> Source | None:
    def parse(token: str, rank: str) -> tuple[int, bytes]:
        return int(rank), b"" if token == "=" else b64decode(token, validate=True)

    entries = file.entries(_RANK_LINE, "a base64 token and its rank", parse)
    return replace(source_of_bytes(entries, {}), is_bare_bpe=True) if entries else None
