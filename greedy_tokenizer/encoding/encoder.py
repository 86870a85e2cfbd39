"""Texts to arrays of ids: write the stream, match it, and fill in what the markers stand for."""

from bisect import bisect
from collections.abc import Sequence
from functools import cached_property, partial
from itertools import accumulate, repeat
from typing import Any

import numpy as np

from ..matching.lexicon import ADDED_ID, BOUNDARY_ID, END, SLOT, Finder, Ids, Matcher, lexicon_of
from ..spec.definition import Definition
from ..spec.template import Template
from ..text.seams import Seams
from ..text.stream import Notes, StreamWriter
from ..text.text_steps import Head
from .jobs import Job, Ragged, Texts, run_in_parts
from .offsets import Offsets
from .unknowns import resolve_unknowns

_LAST_END = END + END
_SHORT = 1 << 15  # characters
_MIN_END = 1 << 13  # the fewest characters that are worth cutting from a long text
_CHARS_PER_TOKEN = 8  # a generous first guess


class Encoder:
    def __init__(
        self, definition: Definition, writer: StreamWriter, template: Template, kind: type[Matcher]
    ) -> None:
        self._definition, self._lexicon = definition, lexicon_of(definition)
        self.matcher = self._lexicon.matcher(kind)
        needles = writer.needles
        self._find: Finder = self.matcher.finder(needles) if needles else lambda _stream, _start: -1
        self._needs_resolving = writer.splits_words or not self._lexicon.covers_all_text
        self.writer, self.seams = writer, Seams(writer, self._lexicon)
        # With `add_prefix_space`, trimming depends on a token's place in its window.
        trimming = [step["add_prefix_space"] for step in template.trimming]
        self.knows_offsets = writer.knows_offsets and trimming in ([], [False])
        self._trims = bool(trimming)

    @cached_property
    def _offsets(self) -> Offsets:
        return Offsets(self._definition)

    def encode_one(self, text: str, split_special_tokens: bool) -> list[int]:
        """The short way, for calls whose time is all overhead."""
        if len(text) >= _SHORT:
            return self.encode([text], split_special_tokens).ids.tolist()
        writer, stream = self.writer, text.encode()
        added_ids: list[int] = []
        for step in writer.prefixes:
            stream = step.add_to(step.utf8, stream)
        if not writer.is_simple or self._find(stream, 0) >= 0:
            (stream,) = writer.write([text], Head.NOTHING, split_special_tokens, Notes(added_ids))
        stream += _LAST_END
        if not added_ids:
            ids = self.matcher.match_one(stream)
            if not self._needs_resolving:
                return ids
            if max(ids, default=0) <= BOUNDARY_ID:
                return [token_id for token_id in ids if token_id != BOUNDARY_ID]
        return self._matched(stream, 1, Notes(added_ids)).ids.tolist()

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
        run = partial(self._run, split_special_tokens=split_special_tokens, with_spans=with_spans)
        return run_in_parts(Job(texts, before, after, head), run, self.seams)

    def encode_ends(
        self, texts: Sequence[str], split_special_tokens: bool, count: int, side: str
    ) -> Ragged:
        """Like `encode`, but a long text gives only `count` or more ids of its start or end."""
        size = max(count * _CHARS_PER_TOKEN, _MIN_END)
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

    def _run(self, job: Job, split_special_tokens: bool, with_spans: bool) -> Ragged:
        """Encode one job on this thread. Spans need a job without template tokens."""
        texts = job.texts if job.part is None else [job.texts[0][job.part]]
        notes = Notes([], [] if with_spans else None)
        stream = self._stream(job, texts, split_special_tokens, notes)
        ids, starts, spans = self._matched(stream, len(texts), notes)
        if spans is not None and job.part is not None:
            spans += job.part.start
        if spans is not None and self._trims:
            whole = as_strs(job.texts)
            self._offsets.trim(ids, spans, lambda at: whole[bisect(starts, at) - 1])
        for place, token_id in enumerate(job.before):
            ids[starts[:-1] + place] = token_id
        for place, token_id in enumerate(job.after, -len(job.after)):
            ids[starts[1:] + place] = token_id
        return Ragged(ids, starts, spans)

    def _matched(self, stream: bytes, texts: int, notes: Notes) -> Ragged:
        ids, starts = self.matcher.match(stream, texts)
        spans = None if notes.parts is None else self._offsets.spans(ids, notes.parts)
        if notes.added_ids:
            ids[ids == ADDED_ID] = notes.added_ids
        if self._needs_resolving and ids.max(initial=0) > ADDED_ID:
            whole_words = self._lexicon.words.kind in ("prefix", "whole")
            unknown_id = self._definition.unknown_id
            return Ragged(*resolve_unknowns(ids, starts, spans, unknown_id, whole_words))
        return Ragged(ids, starts, spans)

    def _stream(self, job: Job, texts: Sequence[Any], split: bool, notes: Notes) -> bytes:
        writer = self.writer
        # Encoding first also turns away lone surrogates, which could pass for markers later.
        encoded: list[Any] = list(texts if _is_utf8(texts) else map(str.encode, texts))
        if notes.parts is not None or not writer.is_simple:
            has_needles = self._find(END.join(encoded), 0) >= 0
            return _framed(writer.write(as_strs(texts), job.head, split, notes, has_needles), job)
        for step in writer.prefixes if job.head is Head.NOTHING else ():
            encoded = list(map(step.add_to, repeat(step.utf8), encoded))
        stream = _framed(encoded, job)
        if (found := self._find(stream, 0)) < 0:
            return stream
        frame = len(job.before) + len(job.after) + len(END)
        ends = list(accumulate(len(data) + frame for data in encoded))
        suspects = []
        while found >= 0:
            suspects.append(bisect(ends, found))
            found = self._find(stream, ends[suspects[-1]])
        written = writer.write(as_strs([texts[i] for i in suspects]), job.head, split, notes)
        for index, data in zip(suspects, written, strict=True):
            encoded[index] = data
        return _framed(encoded, job)


def _is_utf8(texts: Texts) -> bool:
    return bool(texts) and type(texts[0]) is memoryview


def as_strs(texts: Any) -> Sequence[str]:
    return [str(text, "utf-8") for text in texts] if _is_utf8(texts) else texts


def _framed(texts: list[bytes], job: Job) -> bytes:
    lead, close = SLOT * len(job.before), SLOT * len(job.after) + END
    if len(texts) < 2:
        return b"".join([lead, *texts, close, END]) if texts else END
    return (close + lead).join([lead + texts[0], *texts[1:-1], b"".join([texts[-1], close, END])])
