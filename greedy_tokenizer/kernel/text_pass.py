"""The compiled text pass: a pipeline's steps, one after another, on all the texts of a job.

    cut added tokens -> normalize -> cut the normalized ones -> split words -> write the stream

`prepared_text` explains what goes from one step to the next.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from ..matching.lexicon import BOUNDARY, END, QUIET_BOUNDARY, Ids, Positions, lexicon_of
from ..preprocessing.pipeline import NO_NUMBERS, Pipeline, Stream
from ..preprocessing.steps import Prefix, Respell, Search, SplitWords, Substitute, TextStep
from .compiling import Array, compiled
from .literals import TEXT_ENDS, LiteralCutter, added_literals
from .prepared_text import (
    DROPPED,
    END_BYTE,
    MATCHED,
    SLACK,
    TAG_BITS,
    TAG_MASK,
    TEXT,
    TEXT_END,
    Prepared,
    is_tail,
)
from .respelling import respeller_of
from .rewriting import Inserter, StreamWriter
from .splitting import PatternCutter, WordFlagger

Stage = Callable[[Prepared, bool], Prepared]

_PADDING = bytes(SLACK - len(END))  # the stream's last `END` is slack too


@compiled
def _number_chars(data: bytes, prefix: int, origins: Array) -> None:
    number = 0
    for at in range(len(data)):
        number += (at > prefix) & (not is_tail(data[at]))
        origins[at] = number
        number = -1 if data[at] == END_BYTE else number


def numbered_chars(data: bytes | bytearray, prefix: int = 0) -> Ids:
    """For each byte, the position of its character in its text. A prefix is at position 0."""
    _number_chars(data, prefix, origins := np.empty(len(data), np.int32))
    return origins


@compiled
def _list_words(origins: Array, pieces: Array, starts: Array, bounds: Array) -> None:
    start = words = texts = 0
    for piece in pieces:
        stop, tag = piece >> TAG_BITS, piece & TAG_MASK
        starts[words] = origins[start]
        words += (tag <= TEXT) & (start < stop)
        if tag == TEXT_END:
            texts += 1
            bounds[texts] = words
        start = stop


def _cutter(search: Search, match_tag: int, gap_tag: int) -> Stage:
    if isinstance(search, str):
        return PatternCutter(search, match_tag, gap_tag)
    return LiteralCutter(dict.fromkeys(map(str.encode, search), match_tag))


def _stages_of(steps: list[TextStep]) -> Iterator[Stage]:
    for step in steps:
        if isinstance(step, Respell):
            yield respeller_of(step.steps)
        elif isinstance(step, Prefix):
            yield Inserter(step)
        elif isinstance(step, Substitute):
            yield _cutter(step.search, MATCHED, TEXT)
            yield Inserter(Prefix(step.content.encode(), if_missing=False))
        else:
            yield _cutter(step.search, TEXT, DROPPED if step.drops else TEXT)


class TextPass:
    def __init__(self, pipeline: Pipeline) -> None:
        early, late = map(added_literals, pipeline.added_tokens)
        vocabulary, steps, prefix = pipeline.definition.vocabulary, pipeline.pre_tokenizer, b""
        if steps[-1:] == [Prefix(b" ", if_present=True)] and vocabulary.words.kind == "none":
            steps, prefix = steps[:-1], b" "
        self._stages: list[Stage] = [
            LiteralCutter(early | TEXT_ENDS),
            *_stages_of(pipeline.normalizer),
            *([LiteralCutter(late)] if late else []),
            *_stages_of(steps),
        ]
        # Numbering the words takes a boundary that gives an id. When only tokens are wanted, a
        # quiet boundary is cheaper, and a prefix that no token continues into needs none at all.
        lead = cheaper = BOUNDARY * pipeline.has_words + prefix
        lexicon = lexicon_of(pipeline.definition)
        if prefix and lexicon.only_starts_tokens(prefix):
            cheaper = prefix
        elif lexicon.covers_all_text:
            cheaper = lead.replace(BOUNDARY, QUIET_BOUNDARY)
        self._write = StreamWriter(vocabulary, cheaper), StreamWriter(vocabulary, lead)
        # Flags on the first bytes of words cost less than boundaries between them, but only the
        # last step can set them, and they leave no trace that would end a run of unknown bytes.
        self._flag_words, last = None, steps[-1] if steps and not prefix else None
        if isinstance(last, SplitWords) and isinstance(last.search, str) and not last.drops:
            self._flag_words = WordFlagger(last.search) if lexicon.covers_all_text else None
        earlier_words = QUIET_BOUNDARY * (len(pipeline.splitters) > 1)
        self._write_unsplit = StreamWriter(vocabulary, earlier_words)
        self._needs_origins = any(step.first_only for step in pipeline.prefixes)

    def _prepared(
        self, joined: Any, split_special_tokens: bool, tracks: bool, stages: list[Stage]
    ) -> Prepared:
        padded = bytearray().join([joined, _PADDING])
        data = np.frombuffer(padded, np.uint8)
        origins = numbered_chars(padded) if tracks or self._needs_origins else NO_NUMBERS
        text = Prepared(data, origins, np.array([len(data) - SLACK << TAG_BITS | TEXT], np.int64))
        for stage in stages:
            text = stage(text, split_special_tokens)
        return text

    def write(self, joined: Any, split_special_tokens: bool, origins: bool) -> Stream:
        return self._write[origins](
            self._prepared(joined, split_special_tokens, origins, self._stages)
        )

    def write_for_ids(self, joined: Any, split_special_tokens: bool) -> Stream:
        if self._flag_words is None:
            return self.write(joined, split_special_tokens, False)
        text = self._prepared(joined, split_special_tokens, False, self._stages[:-1])
        return self._flag_words(self._write_unsplit(text))

    def word_starts(
        self, texts: Sequence[str], split_special_tokens: bool
    ) -> tuple[Ids, Positions]:
        text = self._prepared(
            END.join([*map(str.encode, texts), END]), split_special_tokens, True, self._stages
        )
        starts, bounds = np.empty(len(text.pieces), np.int32), np.zeros(len(texts) + 1, np.int64)
        _list_words(text.origins, text.pieces, starts, bounds)
        return starts[: bounds[-1]], bounds
