"""Lists or Arrow arrays of texts to one array of ids."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from ..definition.template import plain_slots
from ..encoding.arrow import is_arrow, utf8_views
from ..encoding.engine import Engine
from ..encoding.jobs import Encoded, Job, Sink, Texts
from ..matching.lexicon import Ids, Positions
from .failures import raise_with_cause
from .layout import Layout
from .request import InputTypeError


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
    sink: Sink | None = None,
) -> tuple[Ids, Positions]:
    """`texts` are strings, or views of valid UTF-8. With `continues`, one text follows a cut."""
    job = Job(texts, bool(texts) and isinstance(texts[0], memoryview), continues)
    finish = partial(_with_edges, engine, before, after)

    def strings() -> list[Any]:
        given: Sequence[Any] = texts
        return [str(text, "utf-8") if job.is_utf8 else text for text in given]

    try:
        if engine.encoder is None:
            return finish(job, engine.encode(strings(), split_special_tokens))[:2]
        return engine.encoder.encode(job, split_special_tokens, finish=finish, sink=sink)[:2]
    except Exception as error:
        raise_with_cause(error, engine, split_special_tokens, texts=strings())


def _with_edges(
    engine: Engine, before: Sequence[int], after: Sequence[int], job: Job, encoded: Encoded
) -> Encoded:
    if job.part is not None:
        before = before if job.part.start == 0 else ()
        after = after if job.part.stop == len(job.texts[0]) else ()
    if not (before or after) or not job.texts:
        return encoded
    layout = Layout(engine.toolkit, encoded.starts, plain_slots(before, after)[0])
    starts = encoded.starts + np.arange(len(encoded.starts)) * (len(before) + len(after))
    return Encoded(layout.spread("input_ids", encoded.ids), starts)
