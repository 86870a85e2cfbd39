"""A source's normalizer and prefix-space rule, as functions from text to text.

The stock components track offsets as they go, which makes them several times slower than a table.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from functools import partial
from typing import Any, AnyStr, Literal

from ..matching.trie_regex import any_of
from ..spec.components import Step, doubled_first_char, stock_component
from .added_tokens import WHITE_SPACE
from .char_table import BY_CHARACTER, CharTable
from .pieces import MARKERS, TEXT_BREAK, TOKEN_BREAK, WORD_START, each_piece

_SPACE_RUNS = re.compile(r"(?:(?:\\A)?[ ▁](?:\+|\{[1-9]\d*,\d*\})?(?:\\z)?(?:\|(?!$)|$))+")
# `\s+`, but for the lone spaces that replacing it with a space would leave as they are.
_ODD_WHITE_SPACE = "{0}(?:{0}+|(?<! ))".format(any_of(WHITE_SPACE))
_MARKER = re.compile(f"([{MARKERS}])")


class UnsupportedStepError(Exception):
    """Only the stock backend can run this pipeline."""


class Head(Enum):
    """What comes before a text."""

    NOTHING = 0
    MORE_TEXT = 1  # a long text was cut here


class Rewrite:
    # Whether a long text can be cut and rewritten in parts.
    is_local = True
    # Whether offsets can be told by counting characters. A `Function` must change nothing, too.
    keeps_chars = False

    def __call__(self, text: str, head: Head) -> str:
        """`text` is in pieces, and `head` is about the first."""
        raise NotImplementedError


@dataclass
class Substitution(Rewrite):
    old: str
    new: str

    def __post_init__(self) -> None:
        self.keeps_chars = len(self.old) == len(self.new) == 1

    def __call__(self, text: str, head: Head) -> str:
        return text.replace(self.old, self.new)


@dataclass
class Prefix(Rewrite):
    prefix: str
    when: Literal["always", "missing", "present"]
    first_only: bool = False
    keeps_chars = True

    def __post_init__(self) -> None:
        self.utf8 = self.prefix.encode()

    def __call__(self, text: str, head: Head) -> str:
        if self.when == "missing" and WORD_START in text:  # too many pieces for a call each
            prefixed = WORD_START + self.prefix
            return text.replace(prefixed, WORD_START).replace(WORD_START, prefixed)
        add = partial(self.add_to, self.prefix)
        if self.first_only:
            if head is Head.MORE_TEXT:
                return text
            return each_piece(text, lambda t: t if t[:1] == TOKEN_BREAK else add(t), TEXT_BREAK)
        if head is Head.NOTHING:
            return each_piece(text, add)
        continued, *rest = _MARKER.split(text, maxsplit=1)
        return continued + each_piece("".join(rest), add)

    def add_to(self, prefix: AnyStr, text: AnyStr) -> AnyStr:
        unwanted = "missing" if text[: len(prefix)] == prefix else "present"
        return prefix + text if text and self.when != unwanted else text


@dataclass
class Function(Rewrite):
    function: Callable[[str], str]
    is_local: bool = True
    keeps_chars: bool = False

    def __call__(self, text: str, head: Head) -> str:
        return self.function(text)


def _replacing(pattern: str, new: str) -> Rewrite:
    """For patterns that mean the same to Python's faster `re`."""
    # Without the look-behind, a search for spaces at the end is quadratic in a run's length.
    pattern = pattern.replace(r" +\z", r"(?<! ) +\z").replace(r"\z", r"\Z")
    replace = partial(re.compile(pattern).sub, new.replace("\\", r"\\"))
    return Function(partial(each_piece, rewrite=replace))


def _stock_rewrite(step: Step) -> Rewrite:
    stock: Any = stock_component("normalizer", [step])
    is_local = step["type"] == "Strip" or step.get("pattern") == {"Regex": r"\s+"}
    return Function(partial(each_piece, rewrite=lambda p: p and stock.normalize_str(p)), is_local)


def normalizer_rewrite(step: Step) -> Rewrite:
    kind, pattern = step["type"], step.get("pattern", {})
    if kind == "ByteLevel":
        raise UnsupportedStepError
    if kind in BY_CHARACTER:
        return Function(CharTable(step), keeps_chars=kind in ("NFC", "NFKC"))
    if kind == "Prepend":
        return Prefix(step["prepend"], "always")
    if pattern.get("String"):
        return Substitution(pattern["String"], step["content"])
    if (doubled := doubled_first_char(step)) is not None:
        return Prefix(doubled, "present")
    if _SPACE_RUNS.fullmatch(pattern.get("Regex", "")):
        return _replacing(pattern["Regex"], step["content"])
    if pattern == {"Regex": r"\s+"} and step["content"] == " ":
        return _replacing(_ODD_WHITE_SPACE, " ")
    return _stock_rewrite(step)
