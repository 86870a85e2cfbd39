"""Lists or Arrow arrays of texts to one array of ids."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ..encoding.batch import TextBatch, check_arrow_strings, is_arrow
from ..encoding.engine import Engine
from ..encoding.jobs import Encoded, Job, Texts
from ..matching.lexicon import Ids, Positions
from .failures import raise_with_cause
from .request import InputTypeError

_SMALL_CHUNK = 1 << 14  # bytes; Arrow chunks below this are quicker copied together than read apart


def encode_texts(
    engine: Engine,
    texts: Iterable[str] | TextBatch,
    split_special_tokens: bool,
    before: Sequence[int] = (),
    after: Sequence[int] = (),
    continues: bool = False,
    threads: int | None = None,
    dtype: DTypeLike = np.int32,
) -> tuple[Ids, Positions]:
    """The ids of strings, an Arrow array or a batch, with `before` and `after` around each text.

    With `continues`, the first text follows a safe cut. `threads=1` keeps the work on the calling
    thread.
    """
    chunks = _chunks_of(texts)
    jobs = [Job(chunk, continues and not number) for number, chunk in enumerate(chunks)]
    finish = partial(_wrapped, engine, before, after, np.dtype(dtype))

    def strings() -> list[str]:
        return [*chain(*(c.strings() if isinstance(c, TextBatch) else c for c in chunks))]

    try:
        if engine.encoder is None:
            return finish(Job(listed := strings()), engine.encode(listed, split_special_tokens))[:2]
        return engine.encoder.encode(jobs, split_special_tokens, False, finish, threads)[:2]
    except Exception as error:
        raise_with_cause(error, engine, split_special_tokens, texts=strings())


def _chunks_of(texts: Any) -> list[Texts]:
    if isinstance(texts, TextBatch):
        return [texts]
    if is_arrow(texts):
        check_arrow_strings(texts)
        chunks = getattr(texts, "chunks", [])
        is_read_apart = len(chunks) > 1 and texts.nbytes >= _SMALL_CHUNK * len(chunks)
        return [
            TextBatch.from_arrow(c, validate=False) for c in (chunks if is_read_apart else [texts])
        ]
    if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
        raise InputTypeError(f"texts must be a list of strings, not {type(texts).__name__}")
    return [list(texts)]


def _wrap_rows(ids: Ids, starts: Positions, before: Ids, after: Ids, out: Ids) -> None:
    """A loop for `Toolkit.loop`. It moves `starts` in place."""
    start = written = 0
    for text in range(1, len(starts)):
        for part in before, ids[start : starts[text]], after:
            row = out[written:]
            for at in range(len(part)):
                row[at] = part[at]
            written += len(part)
        start, starts[text] = starts[text], written


def _wrapped(
    engine: Engine,
    before: Sequence[int],
    after: Sequence[int],
    dtype: np.dtype,
    job: Job,
    encoded: Encoded,
) -> Encoded:
    """Puts the template's ids around each text, but not where a long text was cut."""
    if job.part is not None:
        before = before if job.part.start == 0 else ()
        after = after if job.part.stop == len(job.texts[0]) else ()
    ids, starts = encoded[:2]
    if not (before or after):
        return Encoded(ids.astype(dtype, copy=False), starts)
    out = np.empty(len(ids) + len(job.texts) * (len(before) + len(after)), dtype)
    around = np.array(before, np.int32), np.array(after, np.int32)
    engine.toolkit.loop(_wrap_rows, dtype)(ids, starts, *around, out)
    return Encoded(out, starts)
