"""Texts to arrays of ids: write the stream, match it, and replace its markers with real ids."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..matching.lexicon import BOUNDARY_ID, END, STARTS_WORD, Ids, bounds_of, lexicon_of
from ..matching.toolkit import Finder, Toolkit
from ..preprocessing.component_writer import ComponentWriter, writer_for
from ..preprocessing.pipeline import NO_NUMBERS, Pipeline, Stream, Writer
from ..preprocessing.safe_cuts import LEAD_IN, SafeCuts
from ..preprocessing.steps import Prefix
from ..support.lazy import cached_property
from .batch import TextBatch
from .jobs import Encoded, Job, Texts, run_in_parts
from .markers import (
    UNKNOWN_IS_DROPPED,
    UNKNOWN_IS_ERROR,
    UnknownTextError,
    locate_ids,
    resolve_markers,
    resolve_whole_words,
)

_MIN_END = 1 << 13  # the fewest characters that are worth cutting from a long text
_CHARS_PER_TOKEN = 8  # a generous first guess
_CLOSE = END + END  # follows the last text of a stream
_CLOSING = len(_CLOSE)
_NOWHERE = NO_NUMBERS, NO_NUMBERS, NO_NUMBERS


def _behind_lead_in(texts: Texts) -> Texts:
    if not isinstance(texts, TextBatch):
        return [LEAD_IN + texts[0], *texts[1:]]
    lead_in, start = np.frombuffer(LEAD_IN.encode(), np.uint8), texts.offsets[0]
    data = np.concatenate([lead_in, texts.data[start : texts.offsets[-1]]])
    return TextBatch(data, np.append(0, texts.offsets[1:] - start + len(lead_in)))


class Encoder:
    def __init__(self, pipeline: Pipeline, toolkit: Toolkit) -> None:
        definition, self._pipeline, self._toolkit = pipeline.definition, pipeline, toolkit
        self.lexicon = lexicon_of(definition)
        self.matcher = self.lexicon.matcher(toolkit.matcher)
        self.safe_cuts = SafeCuts(pipeline, self.lexicon, self._bytes_of, self._finder)
        self._lead_in_sizes: dict[tuple[bool, bool, bool], int] = {}
        triggers = pipeline.triggers
        self._has_trigger = None if triggers is None else self._finder(triggers)
        self._knows_all_text = self.lexicon.covers_all_text
        self._unknown_id = definition.unknown_id
        if definition.drops_unknown or self._unknown_id is None:
            self._unknown_id = UNKNOWN_IS_DROPPED if definition.drops_unknown else UNKNOWN_IS_ERROR
        is_by_word = self.lexicon.words.kind in ("prefix", "whole") and self._unknown_id >= 0
        self._resolve = resolve_whole_words if is_by_word else resolve_markers

    def _finder(self, needles: list[str]) -> Finder:
        return self._toolkit.finder(list(map(str.encode, needles))) if needles else lambda _: False

    @cached_property
    def writer(self) -> Writer:
        return writer_for(self._pipeline, self._toolkit)

    @cached_property
    def knows_places(self) -> bool:
        """Whether it can tell the offsets and words of tokens."""
        return not isinstance(self.writer, ComponentWriter)

    @cached_property
    def _key_sizes(self) -> Ids:
        """A token's bytes in the stream: at `2 * id`, or at `2 * id + 1` when it starts a word."""
        keys = self.lexicon.keys
        is_first, ids = np.divmod(np.fromiter(keys.values(), np.int64), STARTS_WORD)
        sizes = np.zeros(2 * len(self._pipeline.definition.tokens), np.int32)
        is_token = ids < BOUNDARY_ID
        sizes[(2 * ids + is_first)[is_token]] = np.fromiter(map(len, keys), np.int32)[is_token]
        return sizes

    def encode_one(self, text: str, split_special_tokens: bool) -> list[int]:
        """For one short text, where making a job and arrays would take longer than matching."""
        utf8 = stream = text.encode()
        if self._has_trigger is not None:
            for prefix in self._pipeline.prefixes:
                stream = prefix.add_to(stream)
        if self._has_trigger is None or self._has_trigger(stream):
            written = self.writer.write_for_ids(utf8 + _CLOSE, split_special_tokens)
            return self.ids_of(written).tolist()
        stream += _CLOSE
        ids = self.matcher.match_one(stream)
        if self._knows_all_text or max(ids, default=0) < BOUNDARY_ID:
            return ids
        return self.ids_of(Stream(stream)).tolist()

    def encode(
        self,
        jobs: Job | list[Job],
        split_special_tokens: bool,
        places: bool = False,
        finish: Callable[[Job, Encoded], Encoded] | None = None,
        threads: int | None = None,
    ) -> Encoded:
        """With `places`, also offsets and words. `finish` edits each part on its own thread."""

        def run(part: Job) -> Encoded:
            encoded = self.encode_here(part, split_special_tokens, places)
            return finish(part, encoded) if finish else encoded

        # A shift of offsets at the start of a text has to reach its end, so the text stays whole.
        cuts = None if places and self._pipeline.offsets_may_lag else self.safe_cuts
        wholes = jobs if isinstance(jobs, list) else [jobs]
        is_batch = isinstance(wholes[0].texts, TextBatch)
        is_one_pass = is_batch and self._has_trigger is not None and not places
        return run_in_parts(wholes, run, cuts, threads, is_one_pass)

    def encode_ends(
        self, texts: Sequence[str], split_special_tokens: bool, count: int, side: str
    ) -> Encoded:
        """Like `encode`, but a long text gives only `count` or more ids of its start or end."""
        size = max(count * _CHARS_PER_TOKEN, _MIN_END)
        if max(map(len, texts)) < 2 * size:
            return self.encode(Job(texts), split_special_tokens)
        ends = [self._encode_end(text, split_special_tokens, count, side, size) for text in texts]
        return Encoded(np.concatenate(ends), bounds_of(map(len, ends)))

    def _encode_end(self, text: str, split: bool, count: int, side: str, size: int) -> Ids:
        while 2 * size <= len(text):
            cut = self.safe_cuts.first_after(text, size if side == "right" else len(text) - size)
            if cut is not None:
                end = Job([text[:cut]]) if side == "right" else Job([text[cut:]], continues=True)
                if len(ids := self.encode(end, split).ids) >= count:
                    return ids
            size *= 2
        return self.encode(Job([text]), split).ids

    def _joined(self, texts: Texts, prefixes: Sequence[Prefix] = ()) -> Any:
        """The texts as UTF-8, with `END` after each and once more after the last."""
        utf8: Any = texts
        if not isinstance(texts, TextBatch):
            utf8 = map(str.encode, texts)  # which also turns away lone surrogates
        elif self._toolkit.joined_batch:
            return self._toolkit.joined_batch(texts.data, texts.offsets, prefixes)
        for prefix in prefixes:
            utf8 = map(prefix.add_to, utf8)
        return END.join([*utf8, END])

    def _plain_stream(self, texts: Texts) -> Any:
        """The stream, if the texts need no more than a prefix, as most do. Otherwise None."""
        if self._has_trigger is None:
            return None
        stream = self._joined(texts, self._pipeline.prefixes)
        return None if self._has_trigger(stream) else stream

    def _stream(self, texts: Texts, split: bool, places: bool, may_be_plain: bool = True) -> Stream:
        pipeline = self._pipeline
        # Origins follow from counting characters, unless several texts may have got a prefix.
        counts = not pipeline.has_words and (len(texts) == 1 or not pipeline.prefixes)
        plain = self._plain_stream(texts) if may_be_plain and (counts or not places) else None
        if plain is None and places:
            return self.writer.write(self._joined(texts), split, True)
        if plain is None:
            return self.writer.write_for_ids(self._joined(texts), split)
        if not places:
            return Stream(plain, is_plain=True)
        prefix = len(plain) - len(self._joined(texts)) if pipeline.prefixes else 0
        return Stream(plain, origins=self._toolkit.origins_of(plain, prefix), is_plain=True)

    def _stream_after_cut(self, texts: Texts, split: bool, places: bool) -> Stream:
        stream = self._stream(_behind_lead_in(texts), split, places)
        if (key := (split, places, stream.is_plain)) not in self._lead_in_sizes:
            self._lead_in_sizes[key] = len(self._stream([LEAD_IN], *key).data) - _CLOSING
        size = self._lead_in_sizes[key]
        data = memoryview(stream.data) if isinstance(stream.data, bytes) else stream.data
        return stream._replace(data=data[size:], origins=stream.origins[size:])

    def stream_of(self, texts: Texts, split_special_tokens: bool) -> Stream:
        """The matcher's input, in the form that has a boundary byte before each word."""
        if (plain := self._plain_stream(texts)) is not None:
            return Stream(plain, is_plain=True)
        return self.writer.write(self._joined(texts), split_special_tokens, False)

    def _bytes_of(self, text: str) -> bytes:
        return bytes(self.stream_of([text], False).data[:-_CLOSING])

    def ids_of(self, stream: Stream, texts: int = 1) -> Ids:
        return self._matched(stream, texts, False).ids

    def encode_here(self, job: Job, split_special_tokens: bool, places: bool) -> Encoded:
        """Encode one job on this thread."""
        texts = job.own_texts()
        if not texts:
            return Encoded(NO_NUMBERS.copy(), np.zeros(1, np.int64), _NOWHERE)
        write = self._stream_after_cut if job.continues else self._stream
        encoded = self._matched(write(texts, split_special_tokens, places), len(texts), places)
        if places and job.part is not None:
            for offsets in encoded.places[:2]:
                offsets += job.part.start - len(LEAD_IN) * job.continues
        return encoded

    def _matched(self, stream: Stream, texts: int, places: bool) -> Encoded:
        ids, starts = self.matcher.match(stream.data, texts)
        found = self._located(ids, stream) if places else _NOWHERE
        word_count = found[2].item(-1) if places and len(ids) else 0
        may_have_markers = len(stream.added) or stream.has_boundaries or not self._knows_all_text
        if may_have_markers and len(ids) and ids[ids.argmax()] >= BOUNDARY_ID:
            resolve = self._toolkit.loop(self._resolve)
            count = resolve(ids, starts, stream.added, self._unknown_id, *found)
            if count < 0:
                raise UnknownTextError
            ids = ids[:count]
        if not places:
            return Encoded(ids, starts)
        (firsts, stops, words), count = found, len(ids)
        return Encoded(ids, starts, (firsts[:count], stops[:count], words[:count]), word_count)

    def _located(self, ids: Ids, stream: Stream) -> tuple[Ids, Ids, Ids]:
        found = np.empty_like(ids), np.empty_like(ids), np.empty_like(ids)
        self._toolkit.loop(locate_ids)(
            ids, self._key_sizes, stream.data, stream.origins, stream.added, *found
        )
        return found
