"""Sorts characters into the classes that a pattern cannot tell apart.

For the atoms `\\p{L}` and `s`, the letters `a` and `é` are one class, `s` is another, and all that
is no letter is a third. `tokenizers` itself is asked, a page of characters at a time, so no
difference between Unicode versions can creep in.
"""

import sys
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..definition.components import replace_regex, stock_component

PAGE = 1024  # characters
MAX_CLASSES = 64
UNLEARNED, NO_CHARACTER = 0, 1  # two classes that have no members

# Atoms of our own, for what stock pre-tokenizers decide without a regex.
BERT_LETTER, BERT_SIGN = r"\p{BertLetter}", r"\p{BertSign}"
WORD_CHAR, NOT_WORD, NUMERIC = r"\p{WordChar}", r"\p{NotWord}", r"\p{Numeric}"
# Between two letters, such a character is a word of its own (True), or is part of theirs.
_AMONG_LETTERS = {
    BERT_LETTER: ("BertPreTokenizer", False),
    BERT_SIGN: ("BertPreTokenizer", True),
    WORD_CHAR: ("Whitespace", False),
    NOT_WORD: ("Whitespace", True),
    NUMERIC: ("Digits", True),
}


def codes_of(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le"), np.uint32)


def unlearned_pages(table: NDArray[Any], utf8: Any) -> Iterator[tuple[int, str]]:
    """The first code and the characters of each page that `utf8` needs and that is still 0."""
    codes = codes_of(str(utf8, "utf-8", "ignore") + "\0")
    for first in (np.flatnonzero(np.bincount(codes // PAGE)) * PAGE).tolist():
        if not table[first + PAGE - 1]:
            yield first, np.arange(first, first + PAGE, dtype="<u4").tobytes().decode("utf-32-le")


@cache
def _remover(atom: str) -> Any:
    return stock_component("normalizer", [replace_regex(f"(?:{atom})+", "")])


def _members(atom: str, first: int, page: str) -> NDArray[np.bool_]:
    if len(atom) == 1:
        return np.arange(first, first + PAGE) == ord(atom)
    if atom not in _AMONG_LETTERS:
        members = np.ones(PAGE, bool)
        members[codes_of(_remover(atom).normalize_str(page)) - first] = False
        return members
    kind, stands_alone = _AMONG_LETTERS[atom]
    edges = _word_edges(kind, page)
    starts_word, follows_word = edges[0, 1:-1:2], edges[1, 1:-1:2]
    return starts_word if stands_alone else ~follows_word


@lru_cache(maxsize=1)  # two atoms in a row ask the same
def _word_edges(kind: str, page: str) -> NDArray[np.bool_]:
    """Where words start and stop, with the page's characters at the odd places."""
    stock = stock_component("pre_tokenizer", [{"type": kind, "individual_digits": True}])
    spans = np.array([span for _, span in stock.pre_tokenize_str(f"a{'a'.join(page)}a")])
    edges = np.zeros((2, 2 * PAGE + 2), bool)
    edges[0, spans[:, 0]] = edges[1, spans[:, 1]] = True
    return edges


class CharClasses:
    def __init__(self, atoms: list[str]) -> None:
        self.atoms = atoms
        # By code point. Only the pages that are used take memory.
        self.table = np.zeros(sys.maxunicode + 1, np.uint8)
        self.masks = np.zeros(MAX_CLASSES, np.int64)  # by class, a bit for each atom that has it
        self.count = NO_CHARACTER + 1

    def learn(self, utf8: Any) -> None:
        for first, page in unlearned_pages(self.table, utf8):
            bits = (_members(atom, first, page) << at for at, atom in enumerate(self.atoms))
            masks, places = np.unique(sum(bits), return_inverse=True)
            classes = np.array([self._class_of(mask) for mask in masks.tolist()])
            self.table[first : first + PAGE] = classes[places]

    def _class_of(self, mask: int) -> int:
        known = self.masks[: self.count].tolist()
        if mask in known[NO_CHARACTER + 1 :]:
            return known.index(mask, NO_CHARACTER + 1)
        self.masks[self.count] = mask
        self.count += 1
        return self.count - 1
