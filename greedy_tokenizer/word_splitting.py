"""A source's pre-tokenizer, as functions from text to words.

Splitting runs on Python's `re`, several times faster than the stock components. Their character
classes are asked of `tokenizers` itself, so no difference between Unicode versions can creep in.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np

from .components import Step, replace_regex, split, stock_component
from .text_steps import Prefix, Rewrite, Substitution, UnsupportedStepError
from .trie_regex import escape

GPT2_WORDS = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"

_CLASS = re.compile(r"\[\^?(?:\\.|[^\]\[\\])+\]|\\[pP]\{\w+\}|\\[sSwWdD]")
_COMMON_SYNTAX = re.compile(
    r"(?:\(\?i:[strevmld'|]+\)|\(\?[:=!]|\{\d+(?:,\d*)?\}(?![+?])|\\[rnt|.]|[^\\({^$.\[])*"
)
_MAX_KNOWN, _MAX_KNOWN_CHARS = 1 << 16, 32
_SIGNS_OF_WORDS = r"\s+(?!\S)", r"[^\s\p{L}\p{N}]+", r"\p{N}{1,3}"
_PAST_EMOJI = re.compile("[\U00020000-\U0010ffff]")


@lru_cache(maxsize=3)
def _chars_below(limit: int) -> str:
    return "".join(map(chr, [*range(min(limit, 0xD800)), *range(0xE000, limit)]))


def _class_body(chars: str) -> str:
    codes = np.unique(np.frombuffer(chars.encode("utf-32-le"), np.int32))
    runs = np.split(codes, np.flatnonzero(np.diff(codes) != 1) + 1)
    # A surrogate, which no text has, keeps the class from being empty.
    ranges = (f"{escape(chr(run[0]))}-{escape(chr(run[-1]))}" for run in runs if len(run))
    return "".join(ranges) or "\ud800"


@lru_cache(maxsize=256)
def _stock_class(char_class: str, limit: int) -> str:
    remove = stock_component("normalizer", [replace_regex(f"(?:{char_class})+", "")])
    everything = _chars_below(limit)
    return f"[{_class_body(''.join(set(everything) - set(remove.normalize_str(everything))))}]"


class Splitter:
    def __init__(self, step: Step) -> None:
        self._stock: Any = stock_component("pre_tokenizer", [step])
        self._step = step
        self._known: dict[str, list[str]] = {}
        self._splitters: dict[int, Callable[[str], list[str]]] = {}
        pattern = step.get("pattern", {}).get("Regex")
        self._by_regex = (
            pattern is not None
            and (step["behavior"], step["invert"]) in (("Isolated", False), ("Removed", True))
            and _COMMON_SYNTAX.fullmatch(_CLASS.sub("x", pattern)) is not None
        )
        self.drops_spaces = step["type"] in ("BertPreTokenizer", "Whitespace", "WhitespaceSplit")
        # Whether a long text can be cut where letters end, whatever came long before.
        if pattern is None:
            self.is_local = step["type"] != "FixedLength"
        else:
            self.is_local = self._by_regex and any(part in pattern for part in _SIGNS_OF_WORDS)

    def split_each(self, texts: list[str]) -> list[str]:
        if len(texts) == 1:
            return self._split(texts[0])
        # These are an earlier splitter's words, which repeat, and seldom split any further.
        known: dict[str, Any] = self._known
        if len(known) > _MAX_KNOWN:
            known = self._known = {}
        long: dict[str, list[str]] = {}
        for text in set(texts).difference(known):
            (known if len(text) <= _MAX_KNOWN_CHARS else long)[text] = self._split(text)
        return list(chain.from_iterable(map(known.get, texts, map(long.get, texts))))

    def _split(self, text: str) -> list[str]:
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

    def _stock_words(self, text: str) -> list[str]:
        return [word for word, _ in self._stock.pre_tokenize_str(text)]

    def _compile(self, limit: int) -> Callable[[str], list[str]]:
        if limit and self.drops_spaces:
            return re.compile(self._class_pattern(limit)).findall
        if not limit or not self._by_regex:
            return self._stock_words
        source = _CLASS.sub(lambda m: _stock_class(m[0], limit), self._step["pattern"]["Regex"])
        try:
            pattern = re.compile(source)
        except re.error:
            return self._stock_words
        if pattern.fullmatch(""):
            return self._stock_words
        if self._step["invert"]:
            return pattern.findall
        with_gaps = re.compile(f"({source})")

        def isolate(text: str) -> list[str]:
            words = pattern.findall(text)
            complete = len("".join(words)) == len(text)
            return words if complete else list(filter(None, with_gaps.split(text)))

        return isolate

    def _class_pattern(self, limit: int) -> str:
        """Between two letters, a character is part of the word, a word of its own, or dropped."""
        everything = _chars_below(limit)
        words = self._stock_words(f"a{'a'.join(everything)}a")
        apart = "".join(word for word in words if len(word) == 1 and word != "a")
        within = _class_body("".join(word for word in words if len(word) > 1))
        return f"[{within}]+|[{_class_body(apart)}]{'+' * (self._step['type'] == 'Whitespace')}"


def pre_tokenizer_steps(steps: list[Step]) -> list[Rewrite | Splitter]:
    """Without the mapping to GPT-2's alphabet: matchers work on the bytes themselves."""
    result: list[Rewrite | Splitter] = []
    for step in steps:
        if step["type"] == "ByteLevel":
            if step is not steps[-1]:
                raise UnsupportedStepError
            if step["add_prefix_space"]:
                result.append(Prefix(" ", "missing"))
            if step.get("use_regex", True):
                result.append(Splitter(split(GPT2_WORDS)))
        elif step["type"] == "Metaspace":
            result += _metaspace_steps(step, result)
        else:
            result.append(Splitter(step))
    return result


def _metaspace_steps(step: Step, earlier: list[Rewrite | Splitter]) -> list[Rewrite | Splitter]:
    space, scheme = step["replacement"], step["prepend_scheme"]
    if scheme == "first" and earlier:
        raise UnsupportedStepError  # needs each word's place in the original text
    result: list[Rewrite | Splitter] = [] if space == " " else [Substitution(" ", space)]
    if scheme != "never":
        result.append(Prefix(space, "missing", first_only=scheme == "first"))
    no_spaces_left = space == " " and any(
        isinstance(other, Splitter) and other.drops_spaces for other in earlier[-1:]
    )
    if step["split"] and not no_spaces_left:
        mark = escape(space)
        splitter = Splitter(split(f"[{mark}][^{mark}]*"))
        splitter.is_local = True
        result.append(splitter)
    return result
