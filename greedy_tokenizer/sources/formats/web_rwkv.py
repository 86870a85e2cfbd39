"""The JSON of web-rwkv and Ai00, from id to text or bytes: `{"98": "a", "129": [128]}`."""

from ...definition.spelling import detect_spelling, from_byte_level
from ..documents import Source
from .vocab_file import VocabFile, source_of_rwkv


def read_web_rwkv(file: VocabFile) -> Source | None:
    first = next(iter(file.json.items()), None) if isinstance(file.json, dict) else None
    if not (first and first[0].isdecimal() and isinstance(first[1], str | list)):
        return None
    # GPT-2's table from id to token looks the same, but spells bytes as letters.
    spelling = file.spelling or detect_spelling(t for t in file.json.values() if type(t) is str)
    encode = from_byte_level if spelling == "byte-level" else str.encode
    entries = {}
    for key, token in file.json.items():
        try:
            if not key.isdecimal() or int(key) in entries:
                raise ValueError("its key is not an id of its own")
            entries[int(key)] = encode(token) if isinstance(token, str) else bytes(iter(token))
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"entry {key!r:.60} must be an id with a string or a list of bytes: {error}"
            ) from None
    return source_of_rwkv(file, entries)
