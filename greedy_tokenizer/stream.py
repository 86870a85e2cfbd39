"""Writes texts as the bytes that a matcher reads: cut added tokens, normalize, mark words."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from .added_tokens import Cut, Cutter
from .components import stock_component
from .definition import Definition
from .lexicon import ADDED, BOUNDARY, MARK
from .text_steps import Head, Prefix, Substitution, UnsupportedStepError, normalizer_rewrite
from .word_splitting import Splitter, pre_tokenizer_steps

_MAX_NEEDLE = 64  # bytes; the search may read this far from each place in a text

# Whether it is an added token, its start and stop in its text, and its characters in the stream.
Part = tuple[bool, int, int, int]


class Notes(NamedTuple):
    """What a stream leaves out, in order."""

    added_ids: list[int]
    parts: list[Part] | None = None  # only if offsets are wanted


def _rewritten(pieces: list[str], head: Head, steps: Sequence[Any]) -> list[str]:
    for step in steps:
        pieces = step(pieces, head)
    return pieces


class StreamWriter:
    def __init__(self, definition: Definition) -> None:
        self._words = definition.vocabulary.words
        self._in_bytes = definition.vocabulary.needs_byte_backend
        self._normalizer = [normalizer_rewrite(step) for step in definition.normalizer]
        self._pre_tokenizer = pre_tokenizer_steps(definition.pre_tokenizer)
        steps = [*self._normalizer, *self._pre_tokenizer]
        self.prefixes = [step for step in steps if isinstance(step, Prefix)]
        substitutions = [step for step in steps if isinstance(step, Substitution)]
        self.splits_words = self._words.kind != "none" or any(
            isinstance(s, Splitter) for s in steps
        )
        self.is_local = all(step.is_local for step in steps)
        # Most texts of a simple pipeline need only a prefix, so they are never looked at in Python.
        self.is_simple = len(self.prefixes + substitutions) == len(steps) and not self.splits_words
        # A substitution that looks for a prefix would go unnoticed in the text itself.
        self.is_simple &= not any(
            isinstance(early, Prefix)
            and isinstance(later, Substitution)
            and (len(later.old) > 1 or later.old in early.prefix)
            for early, later in combinations(steps, 2)
        )

        keeps_chars = self.is_simple and all(len(s.old) == len(s.new) == 1 for s in substitutions)
        if any(prefix.first_only for prefix in self.prefixes) and not all(
            isinstance(step, Prefix) or (isinstance(step, Substitution) and step.new)
            for step in self._normalizer
        ):
            raise UnsupportedStepError  # "first" depends on what the normalizer deleted

        stock = stock_component("normalizer", definition.normalizer)
        added = sorted(definition.added.items())
        late = {t.content: (i, t) for i, t in added if t.normalized}
        self._raw = Cutter({t.content: (i, t) for i, t in added if not t.normalized})
        self._late = Cutter({stock.normalize_str(k) if stock else k: v for k, v in late.items()})
        prefixed_early = any(isinstance(step, Prefix) for step in self._normalizer)
        self.knows_offsets = keeps_chars and not (prefixed_early and late)
        self._triggers = [
            *self._raw.texts,
            *late,
            *self._late.texts,
            *(s.old for s in substitutions),
        ]
        self.reach = max(map(len, self._triggers), default=0)

    @property
    def needles(self) -> list[bytes]:
        """A simple pipeline only adds its prefixes to a text that has none of these."""
        return [trigger.encode()[:_MAX_NEEDLE] for trigger in self._triggers if trigger]

    def has_added_tokens(self, text: str) -> bool:
        (normal,) = _rewritten([text], Head.MORE_TEXT, self._normalizer)
        return self._raw.finds(text) or self._late.finds(normal)

    def write(self, text: str, head: Head, split_special_tokens: bool, notes: Notes) -> bytes:
        """The stream of any text."""
        pieces, ids, bounds = self._raw.cut(text, split_special_tokens)
        pieces = _rewritten(pieces, head, self._normalizer)
        if self._late.texts:
            pieces, ids, bounds = self._cut_again((pieces, ids, bounds), split_special_tokens)
        notes.added_ids.extend(ids)
        if self.splits_words:
            heads = [head, *[Head.TOKEN] * len(ids)]
            return ADDED.join(map(self._mark, map(self._split, pieces, heads)))
        pieces = _rewritten(pieces, head, self._pre_tokenizer)
        if notes.parts is not None:
            edges = [0, *bounds, len(text)]
            for index, piece in enumerate(pieces):
                if index:
                    notes.parts.append((True, edges[2 * index - 1], edges[2 * index], 1))
                notes.parts.append((False, edges[2 * index], edges[2 * index + 1], len(piece)))
        return ADDED.join(map(str.encode, pieces))

    def _cut_again(self, first: Cut, split_special_tokens: bool) -> Cut:
        """Cut out the tokens that are looked for in normalized text."""
        pieces: list[str] = []
        ids: list[int] = []
        bounds: list[int] = []
        edges = [0, *first[2]]
        for index, piece in enumerate(first[0]):
            if index:
                ids.append(first[1][index - 1])
                bounds += edges[2 * index - 1 : 2 * index + 1]
            own_pieces, own_ids, own_bounds = self._late.cut(piece, split_special_tokens)
            pieces += own_pieces
            ids += own_ids
            bounds += map(edges[2 * index].__add__, own_bounds)
        return pieces, ids, bounds

    def _split(self, text: str, head: Head) -> list[str]:
        words = [text] if text else []
        for step in self._pre_tokenizer:
            if isinstance(step, Splitter):
                words = step.split_each(words)
                head = Head.TOKEN
            else:
                words = step(words, head)
        return words

    def _mark(self, words: Sequence[str]) -> bytes:
        if not words:
            return b""
        kind = self._words.kind
        if (
            kind == "prefix"
            and max(map(len, words)) * (4 if self._in_bytes else 1) > self._words.max_chars
        ):
            # An empty word leaves its mark alone, which is unknown, as WordPiece has it.
            words = ["" if self._length(word) > self._words.max_chars else word for word in words]
        separator = BOUNDARY + MARK if kind in ("prefix", "whole") else BOUNDARY
        joined = separator.decode(errors="surrogateescape").join(["", *words])
        data = joined.encode(errors="surrogateescape") + BOUNDARY
        return self._mark_last_chars(data) if kind == "suffix" else data

    def _length(self, word: str) -> int:
        return len(word.encode()) if self._in_bytes else len(word)

    def _mark_last_chars(self, data: bytes) -> bytes:
        array = np.frombuffer(data, np.uint8)
        last = np.flatnonzero(array == BOUNDARY[0])[1:] - 1
        for _ in range(0 if self._in_bytes else 3):
            last -= array[last] & 0xC0 == 0x80
        return np.insert(array, last, MARK[0]).tobytes()
