"""A known pattern as a state machine that cuts a text into pieces, at one step a character.

A state is the list of ways in which the pattern can go on, best first. For `'s|\\p{L}+`:

    text     i          t          '               s
    state    \\p{L}*     \\p{L}*     s               (done)
    move                           closes `it`

A move *closes* a piece when the piece may end before the character and nothing better goes on.
When nothing goes on and it may not end here, the kernel backs up to the last place where it could.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .char_classes import MAX_CLASSES, NO_CHARACTER, CharClasses

# The bits of a move. Above them is the kind of the piece that may end here, which is 0 if none may.
KNOWN_MOVE, GOES_ON, CLOSES, KIND_SHIFT = 1, 2, 4, 3
IS_MATCH, IS_GAP = 1, 2
FIRST_STATE, NEXT_PIECE_STATE, MAX_STATES = 0, 1, 64

_SYNTAX = re.compile(
    r"\(\?i?:|\(\?!\\S\)|\)\??|\||\\[Az]"
    r"|(\[(?:\\.|[^\]\\])+\]|\\p\{\w+\}|\\.|.)(?:([?*+])\+?|\{(\d),(\d?)\})?",
    re.DOTALL,
)
_ENDLESS = -1
_REPEATS = {None: (1, 1), "?": (0, 1), "*": (0, _ENDLESS), "+": (1, _ENDLESS)}


class _Repeat(NamedTuple):
    atom: int  # its bit in a class's mask
    least: int
    most: int


class _Choice(NamedTuple):
    options: tuple[Any, ...]


Way = tuple[Any, ...]  # what is left of a branch, and last the kind of piece that it makes


class Machine:
    def __init__(self, pattern: str, joins_gaps: bool) -> None:
        """With `joins_gaps`, a gap never `CLOSES`, so that the kernel can join it to the next."""
        self._atoms, self._joins_gaps = [r"\S"], joins_gaps
        branches = self._branches(_SYNTAX.finditer(pattern), "")
        self._matches = tuple((*branch, IS_MATCH) for branch in branches if branch[0] != r"\A")
        anchored = tuple((*branch[1:], IS_MATCH) for branch in branches if branch[0] == r"\A")
        # A run that did not reach the end is skipped whole, or the time would be quadratic.
        gaps = [(branch[0], IS_GAP) for branch in branches if branch[1:] == (r"\z",)]
        later = (*self._matches, *gaps, ("any", "no start", IS_GAP))
        self._states: list[Any] = [("first", *anchored, *later), later]
        self._moves: dict[tuple[int, int], tuple[int, int]] = {}
        self.classes = CharClasses(self._atoms)
        self.tables = tuple(np.zeros((2, MAX_CLASSES * MAX_STATES), np.uint8))

    def _branches(self, parts: Iterator[re.Match[str]], flags: str) -> tuple[Way, ...]:
        """Reads up to the end of the group."""
        branches: list[Way] = [()]
        for part in parts:
            if part[0] in (")", ")?"):
                return (*branches, ()) if part[0] == ")?" else tuple(branches)
            if part[0] == "|":
                branches.append(())
            elif part[0] in ("(?:", "(?i:"):
                branches[-1] += (_Choice(self._branches(parts, part[0][2:-1])),)
            elif part[1] is None:
                branches[-1] += (part[0],)
            else:
                if (atom := f"(?{flags}:{part[1]})" if flags else part[1]) not in self._atoms:
                    self._atoms.append(atom)
                counts = (int(part[3]), int(part[4] or _ENDLESS)) if part[3] else _REPEATS[part[2]]
                branches[-1] += (_Repeat(1 << self._atoms.index(atom), *counts),)
        return tuple(branches)

    def _ways_on(self, way: Way, mask: int | None) -> Iterator[Way | int]:
        """Each way past a character (None: past the end), and the kind of a piece that may end."""
        head, rest = way[0], way[1:]
        if isinstance(head, int):
            yield head
        elif isinstance(head, _Choice):
            for option in head.options:
                yield from self._ways_on(option + rest, mask)
        elif isinstance(head, _Repeat):
            if head.most and (mask or 0) & head.atom:
                left = _Repeat(head.atom, max(head.least - 1, 0), max(head.most - 1, _ENDLESS))
                yield (left, *rest) if left.most else rest
            if not head.least:
                yield from self._ways_on(rest, mask)
        elif head == "any":
            yield from [] if mask is None else [rest]
        elif head == "no start":
            if mask is not None and not self._step(self._matches, mask)[0]:
                yield way
            yield from self._ways_on(rest, mask)
        elif mask is None or (head == r"(?!\S)" and not mask & 1):
            yield from self._ways_on(rest, mask)

    def _step(self, ways: tuple[Way, ...], mask: int | None) -> tuple[tuple[Way, ...], int]:
        """The ways that go on, and the kind of piece that may end. Worse ways do not matter."""
        found: dict[Way, None] = {}
        for way in ways:
            for result in self._ways_on(way, mask) if way != "first" else ():
                if isinstance(result, int):
                    return tuple(found), result
                found[result] = None
        return tuple(found), 0

    def _move(self, state: int, char_class: int) -> tuple[int, int]:
        mask = None if char_class == NO_CHARACTER else int(self.classes.masks[char_class])
        ways, kind = self._step(self._states[state], mask)
        move = KNOWN_MOVE | kind << KIND_SHIFT
        if not ways and mask is not None and kind and not (kind == IS_GAP and self._joins_gaps):
            ways, move = self._step(self._states[NEXT_PIECE_STATE], mask)[0], move | CLOSES
        if not ways:
            return 0, move
        if ways not in self._states:
            self._states.append(ways)
        return self._states.index(ways), move | GOES_ON

    def learn(self, utf8: Any) -> None:
        """Make `tables`, the next state and the move by class and state, cover this text."""
        self.classes.learn(utf8)
        for state, _ in enumerate(self._states):  # which grows meanwhile
            for char_class in range(NO_CHARACTER, self.classes.count):
                if (state, char_class) not in self._moves:
                    self._moves[state, char_class] = self._move(state, char_class)
        tables = np.zeros((2, MAX_CLASSES, MAX_STATES), np.uint8)
        states, classes = zip(*self._moves, strict=True)
        tables[:, classes, states] = np.array(list(self._moves.values())).T
        self.tables = tuple(tables.reshape(2, -1))
