"""Sorts characters into the classes that a pattern cannot tell apart.

For the atoms `\\p{L}` and `s`, the letters `a` and `é` are one class, `s` is another, and all that
is no letter is a third. `tokenizers` itself is asked about each character when a text first has
it, so no difference between Unicode versions can creep in.
"""

import sys
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import PreTokenizedString

from ..definition.components import replace_regex, stock_component
from ..support.threads import fork_safe_lock

ASCII = "".join(map(chr, range(128)))
MAX_CLASSES = 32
UNLEARNED, NO_CHARACTER = 0, 1  # two classes that have no members

# For all tables that grow with the text. It is held to store answers, never to ask for them.
storing = fork_safe_lock()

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


def table_by_code_point(dtype: type[np.integer]) -> NDArray[Any]:
    """Written through at once, or a text of scattered characters would wait for page faults."""
    return np.full(sys.maxunicode + 1, 0, dtype)


@cache
def _remover(atom: str) -> Any:
    return stock_component("normalizer", [replace_regex(f"(?:{atom})+", "")])


@cache
def _splitter(kind: str) -> Any:
    return stock_component("pre_tokenizer", [{"type": kind, "individual_digits": True}])


def _members(atom: str, chars: str) -> tuple[str, bool]:
    """Some of `chars`, and whether these are the atom's members or all the others are."""
    if len(atom) == 1:
        return atom * (atom in chars), True
    if atom not in _AMONG_LETTERS:
        return _remover(atom).normalize_str(chars), False
    kind, stands_alone = _AMONG_LETTERS[atom]
    words = _words_among_letters(kind, chars)
    members = "".join([word for word in words if (len(word) == 1) == stands_alone])
    return members.replace("a", "") + "a" * ("a" in chars and not stands_alone), True


@lru_cache(maxsize=1)  # two atoms in a row ask the same
def _words_among_letters(kind: str, chars: str) -> list[str]:
    text = PreTokenizedString(f"a{'a'.join(chars)}a")
    _splitter(kind).pre_tokenize(text)
    return [word for word, _, _ in text.get_splits(offset_type="byte")]


class CharClasses:
    def __init__(self, atoms: list[str]) -> None:
        self._atoms = atoms
        self.table = table_by_code_point(np.uint8)
        self.masks = np.zeros(MAX_CLASSES, np.int64)  # by class, a bit for each atom that has it
        self._class_of_mask: dict[int, int] = {}
        self.learn(ASCII)

    @property
    def count(self) -> int:
        return NO_CHARACTER + 1 + len(self._class_of_mask)

    def learn(self, chars: str) -> None:
        """`chars` is sorted, and has no character twice."""
        codes, masks, inverted = codes_of(chars), np.zeros(len(chars), np.int64), 0
        for bit, atom in enumerate(self._atoms):
            listed, are_members = _members(atom, chars)
            inverted |= (not are_members) << bit
            if listed:
                masks[codes.searchsorted(codes_of(listed))] |= 1 << bit
        found = (masks ^ inverted).tolist()
        with storing:
            for mask in sorted(set(found).difference(self._class_of_mask)):
                self.masks[self.count] = mask
                self._class_of_mask[mask] = self.count
            self.table[codes] = np.frombuffer(
                bytes(map(self._class_of_mask.__getitem__, found)), "B"
            )
