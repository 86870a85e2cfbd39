"""A source's pre-tokenizer, as functions from text to words.

Splitting runs on NumPy and `re`, several times faster than the stock components. The kinds of
characters come from `tokenizers` itself, so no difference between Unicode versions can creep in.
"""

import re
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from ..matching.trie_regex import escape
from ..spec.components import Step, split, stock_component
from .pieces import MARKERS, WORD_START, Memo, codes_of, each_piece, interleaved, looked_up, text_of
from .python_regex import is_translatable, translated
from .text_steps import Head, Prefix, Rewrite, Substitution, UnsupportedStepError

GPT2_WORDS = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"

_SIGNS_OF_WORDS = r"\s+(?!\S)", r"[^\s\p{L}\p{N}]+", r"\p{N}{1,3}"
_PAST_EMOJI = re.compile("[\U00020000-\U0010ffff]")


class Splitter(Rewrite):
    """Leaves `WORD_START` before each word, and nowhere else."""


class WholePieces(Splitter):
    def __call__(self, text: str, head: Head) -> str:
        return each_piece(text, lambda piece: piece and WORD_START + piece)


class ClassSplitter(Splitter):
    """For the pre-tokenizers that go by the kind of each character, and drop white space."""

    TYPES = "BertPreTokenizer", "Whitespace", "WhitespaceSplit"
    _DROPPED, _MARKER, _LETTER, _SIGN = range(1, 5)

    def __init__(self, step: Step) -> None:
        self._stock: Any = stock_component("pre_tokenizer", [step])
        self._signs_stand_alone = step["type"] == "BertPreTokenizer"
        self._kinds = np.zeros(sys.maxunicode + 1, np.uint8)
        self._kinds[codes_of(MARKERS)] = self._MARKER
        self._kinds[ord(WORD_START)] = self._DROPPED

    def _learn(self, code: int) -> None:
        """Between two letters, a character makes one word, parts two, or is a third."""
        words = self._stock.pre_tokenize_str(f"a{chr(code)}a")
        self._kinds[code] = (self._LETTER, self._DROPPED, self._SIGN)[len(words) - 1]

    def __call__(self, text: str, head: Head) -> str:
        codes = codes_of(text)
        kinds = looked_up(self._kinds, codes, self._learn)
        starts = kinds >= self._LETTER
        starts[1:] &= kinds[1:] != kinds[:-1]
        if self._signs_stand_alone:
            starts |= kinds == self._SIGN
        return text_of(interleaved(codes, ord(WORD_START), starts, kinds != self._DROPPED))


class PatternSplitter(Splitter):
    def __init__(self, step: Step) -> None:
        self._stock: Any = stock_component("pre_tokenizer", [step])
        self._step = step
        self._known = Memo(self._marked)
        self._splitters: dict[int, Callable[[str], str]] = {}
        pattern = step.get("pattern", {}).get("Regex")
        self._by_regex = (
            pattern is not None
            and (step["behavior"], step["invert"]) in (("Isolated", False), ("Removed", True))
            and is_translatable(pattern)
        )
        self.keeps_chars = step["type"] == "Digits" or step.get("behavior") == "Isolated"
        # Whether a long text can be cut where letters end, whatever came long before.
        if pattern is None:
            self.is_local = step["type"] != "FixedLength"
        else:
            self.is_local = self._by_regex and any(part in pattern for part in _SIGNS_OF_WORDS)

    def __call__(self, text: str, head: Head) -> str:
        if WORD_START not in text:
            return each_piece(text, self._marked)
        # These are an earlier splitter's words, which repeat, and seldom split any further.
        return "".join(map(self._known.__getitem__, text.split(WORD_START)))

    def _marked(self, text: str) -> str:
        if not text:
            return text
        # `re` is the faster, the less far its classes reach.
        if text.isascii():
            limit = 0x80
        elif len(text.encode("utf-16")) == 2 * len(text) + 2:
            limit = 0x10000
        else:
            limit = 0 if _PAST_EMOJI.search(text) else 0x20000
        if limit not in self._splitters:
            self._splitters[limit] = self._compile(limit)
        return self._splitters[limit](text)

    def _by_stock(self, text: str) -> str:
        return "".join(WORD_START + word for word, _ in self._stock.pre_tokenize_str(text))

    def _compile(self, limit: int) -> Callable[[str], str]:
        if not limit or not self._by_regex:
            return self._by_stock
        source = translated(self._step["pattern"]["Regex"], limit)
        try:
            pattern = re.compile(source)
        except re.error:
            return self._by_stock
        if pattern.fullmatch(""):
            return self._by_stock
        with_gaps = re.compile(f"({source})")

        def by_regex(text: str) -> str:
            words = pattern.findall(text)
            marked = WORD_START.join(["", *words])
            if self._step["invert"] or len(marked) == len(text) + len(words):
                return marked
            return WORD_START.join(["", *filter(None, with_gaps.split(text))])

        return by_regex


def pre_tokenizer_steps(steps: list[Step]) -> list[Rewrite]:
    """Without the mapping to GPT-2's alphabet: matchers work on the bytes themselves."""
    result: list[Rewrite] = []
    for step in steps:
        if step["type"] == "ByteLevel":
            if step is not steps[-1]:
                raise UnsupportedStepError
            if step["add_prefix_space"]:
                result.append(Prefix(" ", "missing"))
            if step.get("use_regex", True):
                result.append(PatternSplitter(split(GPT2_WORDS)))
        elif step["type"] == "Metaspace":
            result += _metaspace_steps(step, result)
        else:
            kind = ClassSplitter if step["type"] in ClassSplitter.TYPES else PatternSplitter
            result.append(kind(step))
    return result


def _metaspace_steps(step: Step, earlier: list[Rewrite]) -> list[Rewrite]:
    space, scheme = step["replacement"], step["prepend_scheme"]
    if scheme == "first" and earlier:
        raise UnsupportedStepError  # needs each word's place in the original text
    result: list[Rewrite] = [] if space == " " else [Substitution(" ", space)]
    if scheme != "never":
        result.append(Prefix(space, "missing", first_only=scheme == "first"))
    no_spaces_left = space == " " and any(
        isinstance(other, ClassSplitter) for other in earlier[-1:]
    )
    if step["split"] and not no_spaces_left:
        mark = escape(space)
        splitter = PatternSplitter(split(f"[{mark}][^{mark}]*"))
        splitter.is_local = True
        result.append(splitter)
    return result
