"""Writes texts as the bytes that a matcher reads: cut added tokens, normalize, mark words."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from ..matching.lexicon import END
from ..spec.components import stock_component
from ..spec.definition import Definition
from .added_tokens import Cut, Cutter
from .pieces import TEXT_BREAK, TOKEN_BREAK, WORD_START, as_stream
from .text_steps import (
    Function,
    Head,
    Prefix,
    Rewrite,
    Substitution,
    UnsupportedStepError,
    normalizer_rewrite,
)
from .word_marks import WordMarks
from .word_splitting import Splitter, WholePieces, pre_tokenizer_steps

_MAX_NEEDLE = 64  # bytes; the search may read this far from each place in a text

# Whether it is an added token, its start and stop in its text, and its characters in the stream.
Part = tuple[bool, int, int, int]


class Notes(NamedTuple):
    """What a stream leaves out, in order."""

    added_ids: list[int]
    parts: list[Part] | None = None  # only if offsets are wanted


class OffsetsLostError(Exception):
    """A normalizer changed the text, and only the stock backend keeps track of how."""


def _rewritten(text: str, head: Head, steps: Sequence[Rewrite], for_offsets: bool = False) -> str:
    for step in steps:
        old, text = text, step(text, head)
        if for_offsets and isinstance(step, Function) and text != old:
            raise OffsetsLostError
    return text


def _stream_parts(texts: Sequence[str], written: str, bounds: Iterable[int]) -> Iterator[Part]:
    """`bounds` are places in the joined texts."""
    places, first = iter(bounds), 0
    for text, result in zip(texts, written.split(TEXT_BREAK), strict=True):
        *pieces, last = result.split(TOKEN_BREAK)
        done = 0
        for piece in pieces:
            start, stop = next(places) - first, next(places) - first
            yield False, done, start, len(piece)
            yield True, start, stop, 1
            done = stop
        yield False, done, len(text), len(last)
        first += len(text) + 1


class StreamWriter:
    def __init__(self, definition: Definition) -> None:
        self._normalizer = [normalizer_rewrite(step) for step in definition.normalizer]
        self._pre_tokenizer = pre_tokenizer_steps(definition.pre_tokenizer)
        self.splits_words = any(isinstance(step, Splitter) for step in self._pre_tokenizer)
        if definition.vocabulary.words.kind != "none" and not self.splits_words:
            self._pre_tokenizer.append(WholePieces())
            self.splits_words = True
        self._mark_words = WordMarks(definition.vocabulary)
        steps = [*self._normalizer, *self._pre_tokenizer]
        self.prefixes = [step for step in steps if isinstance(step, Prefix)]
        substitutions = [step for step in steps if isinstance(step, Substitution)]
        self.is_local = all(step.is_local for step in steps)
        # Most texts of a simple pipeline need only a prefix, so they are never looked at in Python.
        self.is_simple = len(self.prefixes + substitutions) == len(steps)
        # A substitution that looks for a prefix would go unnoticed in the text itself.
        self.is_simple &= not any(
            isinstance(early, Prefix)
            and isinstance(later, Substitution)
            and (len(later.old) > 1 or later.old in early.prefix)
            for early, later in combinations(steps, 2)
        )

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
        prefixes_words = any(
            isinstance(early, Splitter) and isinstance(later, Prefix)
            for early, later in combinations(steps, 2)
        )
        self.knows_offsets = (
            all(step.keeps_chars for step in steps)
            and definition.vocabulary.words.kind == "none"
            and not (prefixes_words or (prefixed_early and late))
        )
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
        normal = _rewritten(text, Head.MORE_TEXT, self._normalizer)
        return self._raw.finds(text) or self._late.finds(normal)

    def write(
        self,
        texts: Sequence[str],
        head: Head,
        split_special_tokens: bool,
        notes: Notes,
        has_needles: bool = True,
    ) -> list[bytes]:
        """The stream of each text. None may have a lone surrogate."""
        if not texts:
            return []
        text = TEXT_BREAK.join(texts)
        uncut: Cut = [text], [], ()
        pieces, ids, bounds = self._raw.cut(text, split_special_tokens) if has_needles else uncut
        text = _rewritten(TOKEN_BREAK.join(pieces), head, self._normalizer, notes.parts is not None)
        if self._late.texts:
            first = text.split(TOKEN_BREAK), ids, bounds
            pieces, ids, bounds = self._cut_again(first, split_special_tokens)
            text = TOKEN_BREAK.join(pieces)
        text = _rewritten(text, head, self._pre_tokenizer)
        notes.added_ids.extend(ids)
        if notes.parts is not None:
            notes.parts.extend(_stream_parts(texts, text.replace(WORD_START, ""), bounds))
        data = as_stream(text)
        return (self._mark_words(data) if self.splits_words else data).split(END)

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
