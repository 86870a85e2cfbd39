"""Texts to arrays of ids: write the stream, match it, and do that on all threads."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from .added_tokens import TEXT
from .definition import Definition
from .lexicon import ADDED_ID, END, SLOT, Ids, Matcher, Positions, lexicon_of
from .offsets import Offsets, Spans
from .seams import Seams
from .stream import Part, StreamWriter
from .text_steps import Head
from .threads import in_order, thread_count
from .unknowns import resolve_unknowns

# Characters in a job: enough to outweigh handing it to a thread, few enough to stay in the cache.
_MIN_JOB, _MAX_JOB = 1 << 16, 1 << 19
_TEXT_COST = 32  # what a text costs beyond its characters
_CHARS_PER_TOKEN = 8  # a generous first guess

Texts = Sequence[str] | Sequence[memoryview]


class Ragged(NamedTuple):
    """Text `i` is `ids[starts[i]:starts[i + 1]]`."""

    ids: Ids
    starts: Positions
    spans: Spans | None = None


class Job(NamedTuple):
    texts: Texts
    before: Sequence[int] = ()
    after: Sequence[int] = ()
    head: Head = Head.NOTHING
    part: slice | None = None  # of the one long text in `texts`


class Encoder:
    def __init__(self, definition: Definition, writer: StreamWriter, kind: type[Matcher]) -> None:
        self._definition, self._lexicon = definition, lexicon_of(definition)
        self._matcher = self._lexicon.matcher(kind)
        self._needs_resolving = writer.splits_words or not self._lexicon.covers_all_text
        self.writer, self.seams = writer, Seams(writer, self._lexicon)

    @cached_property
    def offsets(self) -> Offsets:
        return Offsets(self._definition)

    def encode_one(self, text: str, split_special_tokens: bool) -> Ids:
        """The short way, for calls whose time is all overhead."""
        if len(text) >= _MIN_JOB:
            return self.encode([text], split_special_tokens).ids
        if self._needs_resolving or not self.writer.needs_only_prefixes(text):
            return self.run(Job([text]), split_special_tokens).ids
        (data,) = self.writer.add_prefixes([text.encode()], Head.NOTHING)
        return self._matcher.match(data + b"\xff\xff", 1)[0]

    def encode(
        self,
        texts: Texts,
        split_special_tokens: bool,
        before: Sequence[int] = (),
        after: Sequence[int] = (),
        with_spans: bool = False,
        head: Head = Head.NOTHING,
    ) -> Ragged:
        """`before` and `after` go around each text. Only a lone text can have another `head`."""
        total = sum(map(len, texts)) + _TEXT_COST * len(texts)
        if total < 2 * _MIN_JOB or not texts:
            return self.run(Job(texts, before, after, head), split_special_tokens, with_spans)
        # Only the matcher runs without the GIL, so threads help only where it is most of the work.
        threads = thread_count() if self.writer.is_simple else 1
        size = min(max(total // (4 * threads), _MIN_JOB), _MAX_JOB)
        jobs = list(self._jobs(Job(texts, before, after, head), size))
        run = partial(self.run, split_special_tokens=split_special_tokens, with_spans=with_spans)
        results = in_order(run, jobs, min(threads, len(jobs)))
        return _joined(zip(jobs, results, strict=True), len(texts), total)

    def encode_ends(
        self, texts: Sequence[str], split_special_tokens: bool, count: int, side: str
    ) -> Ragged:
        """Like `encode`, but a long text gives only `count` or more ids of its start or end."""
        size = max(count * _CHARS_PER_TOKEN, _MIN_JOB // 8)
        if max(map(len, texts), default=0) < 2 * size:
            return self.encode(texts, split_special_tokens)
        results = [
            self._encode_end(text, split_special_tokens, count, side, size) for text in texts
        ]
        starts = np.cumsum([0, *map(len, results)])
        return Ragged(np.concatenate(results), starts)

    def _encode_end(self, text: str, split: bool, count: int, side: str, size: int) -> Ids:
        while 2 * size <= len(text):
            seam = self.seams.first_after(text, size if side == "right" else len(text) - size)
            if seam is not None:
                job = (
                    Job([text[:seam]])
                    if side == "right"
                    else Job([text[seam:]], head=Head.MORE_TEXT)
                )
                if len(ids := self.run(job, split).ids) >= count:
                    return ids
            size *= 2
        return self.encode_one(text, split)

    def _jobs(self, whole: Job, size: int) -> Iterator[Job]:
        texts = whole.texts
        lengths = np.fromiter(map(len, texts), np.int64, len(texts)) + _TEXT_COST
        ends = np.cumsum(lengths)
        is_long = lengths > size * 3 // 2
        # A job starts with each new multiple of `size`, and on both sides of a long text.
        breaks = (ends[1:] // size != ends[:-1] // size) | is_long[1:] | is_long[:-1]
        for first, stop in pairwise([0, *(np.flatnonzero(breaks) + 1).tolist(), len(texts)]):
            job = whole._replace(texts=texts[first:stop])
            if not is_long[first]:
                yield job
                continue
            for start, end in self.seams.slices(texts[first], size):
                part = job._replace(before=(), head=Head.MORE_TEXT) if start else job
                after = job.after if end == len(texts[first]) else ()
                yield part._replace(after=after, part=slice(start, end))

    def run(self, job: Job, split_special_tokens: bool, with_spans: bool = False) -> Ragged:
        """Encode one job on this thread. Spans need a job without template tokens."""
        texts = job.texts if job.part is None else [job.texts[0][job.part]]
        parts: list[Part] = []
        stream = self._stream(job, texts, split_special_tokens, parts, with_spans)
        ids, starts = self._matcher.match(stream, len(texts))
        spans = self.offsets.spans(ids, parts) if with_spans else None
        if spans is not None and job.part is not None:
            spans += job.part.start
        if added := [part[0] for part in parts if part[0] != TEXT]:
            ids[ids == ADDED_ID] = added
        if self._needs_resolving and ids.max(initial=0) > ADDED_ID:
            whole_words = self._lexicon.words.kind in ("prefix", "whole")
            unknown_id = self._definition.unknown_id
            ids, starts, spans = resolve_unknowns(ids, starts, spans, unknown_id, whole_words)
        for place, token_id in enumerate(job.before):
            ids[starts[:-1] + place] = token_id
        for place, token_id in enumerate(job.after, -len(job.after)):
            ids[starts[1:] + place] = token_id
        return Ragged(ids, starts, spans)

    def _stream(
        self, job: Job, texts: Sequence[Any], split: bool, parts: list[Part], all_parts: bool
    ) -> bytes:
        writer = self.writer
        # Encoding first also turns away lone surrogates, which could pass for markers later.
        encoded: list[Any] = list(texts if is_utf8(texts) else map(str.encode, texts))
        if all_parts or not writer.is_simple:
            written = [writer.write(as_str(text), job.head, split, parts) for text in texts]
            return _framed(written, job)
        written = writer.add_prefixes(encoded, job.head)
        if len(texts) > 1 or len(texts and texts[0]) > 256:
            stream = _framed(written, job)
            if not self._matcher.contains(stream, writer.needles):
                return stream
        for index, text in enumerate(map(as_str, texts) if is_utf8(texts) else texts):
            if not writer.needs_only_prefixes(text):
                written[index] = writer.write(text, job.head, split, parts)
        return _framed(written, job)


def is_utf8(texts: Texts) -> bool:
    return bool(texts) and type(texts[0]) is memoryview


def as_str(text: str | memoryview) -> str:
    return text if isinstance(text, str) else str(text, "utf-8")


def _framed(texts: list[bytes], job: Job) -> bytes:
    lead, close = SLOT * len(job.before), SLOT * len(job.after) + END
    if len(texts) < 2:
        return b"".join([lead, *texts, close, END]) if texts else END
    return (close + lead).join([lead + texts[0], *texts[1:-1], b"".join([texts[-1], close, END])])


def _joined(results: Iterator[tuple[Job, Ragged]], count: int, chars: int) -> Ragged:
    """Copy each job's ids into place while they are still in the cache."""
    ids = np.empty(chars, np.int32)  # what is never written takes no memory
    starts = np.empty(count + 1, np.int64)
    spans, filled, texts = [], 0, 0
    for job, result in results:
        stop = filled + len(result.ids)
        if stop > len(ids):
            ids, old = np.empty(2 * stop, np.int32), ids
            ids[:filled] = old[:filled]
            del old
        ids[filled:stop] = result.ids
        if job.part is None or not job.part.start:
            starts[texts : texts + len(job.texts)] = result.starts[:-1] + filled
            texts += len(job.texts)
        if result.spans is not None:
            spans.append(result.spans)
        filled = stop
    starts[-1] = filled
    ids.resize(filled, refcheck=False)
    return Ragged(ids, starts, np.concatenate(spans, axis=1) if spans else None)
