"""Writes texts as the bytes that a matcher reads: cut added tokens, normalize, mark words."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import combinations

import numpy as np

from .added_tokens import TEXT, Cutter
from .components import stock_component
from .definition import Definition
from .lexicon import ADDED, BOUNDARY, MARK
from .text_steps import Head, Prefix, Substitution, UnsupportedStepError, normalizer_rewrite
from .trie_regex import longest_of
from .word_splitting import Splitter, pre_tokenizer_steps

_MAX_NEEDLES = 8

# A part of a text: its added token's id or TEXT, its start and stop, and its length in the stream.
Part = tuple[int, int, int, int]


class StreamWriter:
    def __init__(self, definition: Definition) -> None:
        self._words = definition.vocabulary.words
        self._in_bytes = definition.vocabulary.needs_byte_backend
        self._normalizer = [normalizer_rewrite(step) for step in definition.normalizer]
        self._pre_tokenizer = pre_tokenizer_steps(definition.pre_tokenizer)
        steps = [*self._normalizer, *self._pre_tokenizer]
        self._prefixes = [step for step in steps if isinstance(step, Prefix)]
        substitutions = [step for step in steps if isinstance(step, Substitution)]
        self.splits_words = self._words.kind != "none" or any(
            isinstance(s, Splitter) for s in steps
        )
        self.is_local = all(step.is_local for step in steps)
        # Most texts of a simple pipeline need only a prefix, so they are never looked at in Python.
        self.is_simple = len(self._prefixes + substitutions) == len(steps) and not self.splits_words
        # A substitution that looks for a prefix would go unnoticed in the text itself.
        self.is_simple &= not any(
            isinstance(early, Prefix)
            and isinstance(later, Substitution)
            and (len(later.old) > 1 or later.old in early.prefix)
            for early, later in combinations(steps, 2)
        )

        keeps_chars = self.is_simple and all(len(s.old) == len(s.new) == 1 for s in substitutions)
        if any(prefix.first_only for prefix in self._prefixes) and not all(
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
        # If none of these is in a text, a simple pipeline only adds its prefix.
        self._triggers = [
            *self._raw.texts,
            *late,
            *self._late.texts,
            *(s.old for s in substitutions),
        ]
        self.reach = max(map(len, self._triggers), default=0)

    @cached_property
    def needles(self) -> tuple[bytes, ...]:
        """A few short starts of the triggers. The empty needle means that there are too many."""
        triggers = [text.encode() for text in self._triggers]
        for length in 3, 2, 1:
            needles = {trigger[:length] for trigger in triggers}
            if len(needles) <= _MAX_NEEDLES:
                return tuple(sorted(needles))
        return (b"",)

    def add_prefixes(self, texts: list[bytes], head: Head) -> list[bytes]:
        """All that a simple pipeline does to texts without triggers."""
        for step in self._prefixes if head is Head.NOTHING else ():
            texts = step.add_to_each(texts, step.prefix.encode())
        return texts

    def needs_only_prefixes(self, text: str) -> bool:
        return self.is_simple and not (self._triggers and self._trigger_pattern.search(text))

    @cached_property
    def _trigger_pattern(self) -> re.Pattern[str]:
        return re.compile(longest_of(self._triggers))

    def has_added_tokens(self, text: str) -> bool:
        return self._raw.finds(text) or self._late.finds(self._normalize(text, Head.MORE_TEXT))

    def write(self, text: str, head: Head, split_special_tokens: bool, parts: list[Part]) -> bytes:
        """The stream of any text. Appends what it is made of to `parts`."""
        chunks = []
        for start, stop, token_id in self._raw.cut(text, split_special_tokens):
            if token_id != TEXT:
                chunks.append(ADDED)
                parts.append((token_id, start, stop, 1))
                continue
            piece_head = Head.TOKEN if start else head
            normal = self._normalize(text[start:stop], piece_head)
            if not self._late.texts:
                chunks.append(self._write_piece(normal, piece_head, start, stop, parts))
                continue
            for left, right, token_id in self._late.cut(normal, split_special_tokens):
                if token_id != TEXT:
                    chunks.append(ADDED)
                    parts.append((token_id, start + left, start + right, 1))
                else:
                    piece, piece_head = normal[left:right], Head.TOKEN if left else piece_head
                    span = start + left, start + right
                    chunks.append(self._write_piece(piece, piece_head, *span, parts))
        return b"".join(chunks)

    def _normalize(self, text: str, head: Head) -> str:
        for step in self._normalizer:
            text = step(text, head)
        return text

    def _write_piece(
        self, text: str, head: Head, start: int, stop: int, parts: list[Part]
    ) -> bytes:
        if self.splits_words:
            return self._mark(self._split(text, head))
        for step in self._pre_tokenizer:
            text = step(text, head)  # type: ignore[call-arg, assignment]
        parts.append((TEXT, start, stop, len(text)))
        return text.encode()

    def _split(self, text: str, head: Head) -> list[str]:
        words, is_split = [text] if text else [], False
        for step in self._pre_tokenizer:
            if isinstance(step, Splitter):
                words = step(words[0]) if len(words) == 1 else [w for x in words for w in step(x)]
                is_split = True
            elif is_split and isinstance(step, Prefix):
                words = step.add_to_each(words, step.prefix)
            else:
                words = [step(word, head) for word in words]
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
