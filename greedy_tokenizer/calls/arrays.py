"""Lists or Arrow arrays of texts to one array of ids, with our matcher or else the backend."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np

from ..encoding.arrow import is_arrow, utf8_views
from ..encoding.encoder import as_strs
from ..encoding.engine import Engine
from ..encoding.jobs import Texts
from ..matching.lexicon import Ids, Positions
from ..text.text_steps import Head
from .request import InputTypeError, Request
from .stock_calls import explain, stock_encodings


def listed_texts(texts: Iterable[str]) -> list[Any]:
    if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
        raise InputTypeError(f"texts must be a list of strings, not {type(texts).__name__}")
    if is_arrow(texts):
        return utf8_views(texts)
    listed = list(texts)
    if listed and not isinstance(listed[0], str):  # the first text decides how all are read
        raise InputTypeError(f"texts[0] must be a string, not {type(listed[0]).__name__}")
    return listed


def encode_listed(
    engine: Engine,
    texts: Texts,
    split_special_tokens: bool,
    before: Sequence[int] = (),
    after: Sequence[int] = (),
    continues: bool = False,
) -> tuple[Ids, Positions]:
    head = Head.MORE_TEXT if continues else Head.NOTHING

    def strings() -> list[Any]:
        return list(as_strs(texts))

    try:
        if engine.encoder is not None:
            return engine.encoder.encode(texts, split_special_tokens, before, after, head=head)[:2]
        if not all(isinstance(text, str) for text in strings()):
            raise InputTypeError("texts must be a list of strings")  # the backend would see pairs
        request = Request([strings()], True, False, split_special_tokens)
        rows = [[*before, *row.ids, *after] for row in stock_encodings(engine, request)]
        return np.fromiter(chain.from_iterable(rows), np.int32), np.cumsum([0, *map(len, rows)])
    except Exception as error:
        explain(error, engine, split_special_tokens, texts=strings())
