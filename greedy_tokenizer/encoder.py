"""Texts to arrays of ids: write the stream, match it, and do that on all threads."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from .definition import Definition
from .lexicon import ADDED_ID, END, SLOT, Ids, Matcher, Positions, lexicon_of
from .offsets import Offsets, Spans
from .seams import Seams
from .stream import Notes, StreamWriter
from .text_steps import Head
from .threads import in_turns, thread_count
from .unknowns import resolve_unknowns

# Characters in a job: enough to outweigh handing it to a thread, few enough to stay in the cache.
_MIN_JOB, _MAX_JOB = 1 << 16, 1 << 18
_SHORT = 1 << 11  # below this, a regex finds added tokens sooner than a call of the matcher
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
    size: int = 0


class Encoder:
    def __init__(self, definition: Definition, writer: StreamWriter, kind: type[Matcher]) -> None:
        self._definition, self._lexicon = definition, lexicon_of(definition)
        self._matcher = self._lexicon.matcher(kind)
        self._needs_resolving = writer.splits_words or not self._lexicon.covers_all_text
        self.writer, self.seams = writer, Seams(writer, self._lexicon)

    @cached_property
    def offsets(self) -> Offsets:
        return Offsets(self._definition)

    def encode_one(self, text: str, split_special_tokens: bool) -> list[int]:
        """The short way, for calls whose time is all overhead."""
        if len(text) < _SHORT and self.writer.needs_only_prefixes(text):
            (data,) = self.writer.add_prefixes([text.encode()], Head.NOTHING)
            ids: list[int] = self._matcher.match(data + b"\xff\xff", 1)[0].tolist()
            if not (self._needs_resolving and ids and max(ids) > ADDED_ID):
                return ids
        return self.encode([text], split_special_tokens).ids.tolist()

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
        if total < 2 * _MIN_JOB:
            return self.run(Job(texts, before, after, head), split_special_tokens, with_spans)
        # Only the matcher runs without the GIL, so threads help only where it is most of the work.
        threads = thread_count() if self.writer.is_simple else 1
        size = min(max(total // (4 * threads), _MIN_JOB), _MAX_JOB)
        jobs = list(self._jobs(Job(texts, before, after, head), size))
        run = partial(self.run, split_special_tokens=split_special_tokens, with_spans=with_spans)
        collector = _Collector(len(texts), total)
        in_turns(jobs, run, collector.add, threads)
        return collector.result()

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
                kept, head = (
                    (text[:seam], Head.NOTHING)
                    if side == "right"
                    else (text[seam:], Head.MORE_TEXT)
                )
                if len(ids := self.encode([kept], split, head=head).ids) >= count:
                    return ids
            size *= 2
        return self.encode([text], split).ids

    def _jobs(self, whole: Job, size: int) -> Iterator[Job]:
        texts = whole.texts
        lengths = np.fromiter(map(len, texts), np.int64, len(texts)) + _TEXT_COST
        ends = np.cumsum(lengths)
        is_long = lengths > size * 3 // 2
        # A job starts with each new multiple of `size`, and on both sides of a long text.
        breaks = (ends[1:] // size != ends[:-1] // size) | is_long[1:] | is_long[:-1]
        for first, stop in pairwise([0, *(np.flatnonzero(breaks) + 1).tolist(), len(texts)]):
            job = whole._replace(texts=texts[first:stop], size=int(lengths[first:stop].sum()))
            if not is_long[first]:
                yield job
                continue
            for start, end in self.seams.slices(texts[first], size):
                part = job._replace(before=(), head=Head.MORE_TEXT) if start else job
                after = job.after if end == len(texts[first]) else ()
                yield part._replace(after=after, part=slice(start, end), size=end - start)

    def run(self, job: Job, split_special_tokens: bool, with_spans: bool = False) -> Ragged:
        """Encode one job on this thread. Spans need a job without template tokens."""
        texts = job.texts if job.part is None else [job.texts[0][job.part]]
        notes = Notes([], [] if with_spans else None)
        stream = self._stream(job, texts, split_special_tokens, notes)
        ids, starts = self._matcher.match(stream, len(texts))
        spans = None if notes.parts is None else self.offsets.spans(ids, notes.parts)
        if spans is not None and job.part is not None:
            spans += job.part.start
        if notes.added_ids:
            ids[ids == ADDED_ID] = notes.added_ids
        if self._needs_resolving and ids.max(initial=0) > ADDED_ID:
            whole_words = self._lexicon.words.kind in ("prefix", "whole")
            unknown_id = self._definition.unknown_id
            ids, starts, spans = resolve_unknowns(ids, starts, spans, unknown_id, whole_words)
        for place, token_id in enumerate(job.before):
            ids[starts[:-1] + place] = token_id
        for place, token_id in enumerate(job.after, -len(job.after)):
            ids[starts[1:] + place] = token_id
        return Ragged(ids, starts, spans)

    def _stream(self, job: Job, texts: Sequence[Any], split: bool, notes: Notes) -> bytes:
        writer = self.writer
        # Encoding first also turns away lone surrogates, which could pass for markers later.
        encoded: list[Any] = list(texts if is_utf8(texts) else map(str.encode, texts))
        if notes.parts is not None or not writer.is_simple:
            written = [writer.write(as_str(text), job.head, split, notes) for text in texts]
            return _framed(written, job)
        written = writer.add_prefixes(encoded, job.head)
        suspects: Iterable[int] = range(len(texts))
        if len(texts) > 1 or sum(map(len, texts)) >= _SHORT:
            stream = _framed(written, job)
            hits = [n for n in writer.needles if self._matcher.contains(stream, n)]
            if not hits:
                return stream
            suspects = _holding(stream, hits, len(texts))
        for index in suspects:
            if not writer.needs_only_prefixes(text := as_str(texts[index])):
                written[index] = writer.write(text, job.head, split, notes)
        return _framed(written, job)


def is_utf8(texts: Texts) -> bool:
    return bool(texts) and type(texts[0]) is memoryview


def as_str(text: str | memoryview) -> str:
    return text if isinstance(text, str) else str(text, "utf-8")


def _holding(stream: bytes, needles: list[bytes], count: int) -> Iterable[int]:
    """The indices of the texts that have a needle, in order."""
    if count == 1 or not all(needles):
        return range(count)
    data = np.frombuffer(stream, np.uint8)
    places = []
    for needle in needles:
        found = np.flatnonzero(data[:-2] == needle[0])
        for shift, byte in enumerate(needle[1:], 1):
            found = found[data[found + shift] == byte]
        places.append(found)
    ends = np.flatnonzero(data == END[0])
    return sorted(set(ends.searchsorted(np.concatenate(places)).tolist()))


def _framed(texts: list[bytes], job: Job) -> bytes:
    lead, close = SLOT * len(job.before), SLOT * len(job.after) + END
    if len(texts) < 2:
        return b"".join([lead, *texts, close, END]) if texts else END
    return (close + lead).join([lead + texts[0], *texts[1:-1], b"".join([texts[-1], close, END])])


class _Collector:
    """Copies each job's ids into place while they are still in the cache."""

    def __init__(self, texts: int, chars: int) -> None:
        self._ids, self._starts = np.empty(0, np.int32), np.zeros(texts + 1, np.int64)
        self._spans: list[Spans] = []
        self._chars, self._texts_done, self._chars_done, self._filled = chars, 0, 0, 0

    def add(self, job: Job, result: Ragged) -> None:
        self._chars_done += job.size
        filled, stop = self._filled, self._filled + len(result.ids)
        if stop > len(self._ids):
            # Room to spare costs no memory, as long as it is never written.
            likely = stop * self._chars // self._chars_done
            old, self._ids = self._ids, np.empty(max(self._chars, likely * 3 // 2, stop), np.int32)
            self._ids[:filled] = old[:filled]
        self._ids[filled:stop] = result.ids
        if job.part is None or not job.part.start:
            first, self._texts_done = self._texts_done, self._texts_done + len(job.texts)
            np.add(result.starts[:-1], filled, out=self._starts[first : self._texts_done])
        if result.spans is not None:
            self._spans.append(result.spans)
        self._filled = self._starts[-1] = stop

    def result(self) -> Ragged:
        self._ids.resize(self._filled, refcheck=False)
        spans = np.concatenate(self._spans, axis=1) if self._spans else None
        return Ragged(self._ids, self._starts, spans)
