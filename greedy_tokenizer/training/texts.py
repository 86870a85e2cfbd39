"""Joins the training texts into one stream of UTF-8, with the byte `END` between them.

A text that ends in a line feed gets no `END`, so a file gives the same stream whole or in lines.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ..matching.lexicon import END

_SLICE = 2**20  # so that a huge text is never copied whole


def stream_of_utf8(texts: Iterable[memoryview]) -> Iterator[bytes]:
    for text in filter(None, texts):
        for start in range(0, len(text), _SLICE):
            yield bytes(text[start : start + _SLICE])
        if text[-1:] != b"\n":
            yield END


def stream_of_strings(texts: Iterable[Any]) -> Iterator[bytes]:
    if not _is_batch(texts):
        raise TypeError(
            f"texts must be an iterable of strings, not {type(texts).__name__}. For one text, "
            "pass [text]; for a file, pass it opened."
        )
    strings = (text for item in texts for text in (item if _is_batch(item) else [item]))
    for number, text in enumerate(strings):
        if not isinstance(text, str):
            raise TypeError(
                f"text {number} must be a string, not {type(text).__name__}. Pass strings or "
                "lists of them, such as (row['text'] for row in dataset)."
            )
        try:
            for start in range(0, len(text), _SLICE):
                yield text[start : start + _SLICE].encode()
        except UnicodeEncodeError:
            raise ValueError(
                f"text {number} has a lone surrogate, so it is not valid Unicode. Fix it where "
                "the text is read, or replace it: text.encode(errors='replace').decode()"
            ) from None
        if text and not text.endswith("\n"):
            yield END


def _is_batch(value: Any) -> bool:
    return not isinstance(value, str | bytes | Mapping) and isinstance(value, Iterable)
