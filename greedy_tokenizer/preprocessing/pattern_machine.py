"""A known pattern as two state machines that cut a text into pieces, and never back up.

A *way* is what is left of one of the pattern's branches. Which way a regex takes can depend on text
far ahead. So one machine reads the text backwards, and notes at each character the ways that can
still succeed. The other reads those notes forwards, and takes the first such way.
For `'ll|\\p{L}+|'`:

    text                              i          t        '        l          o
    can `ll` succeed after it?        no         no       no       no         no
    the way taken                     \\p{L}*     \\p{L}*   (done)   \\p{L}*     \\p{L}*
    starts a piece                    yes                 yes      yes

Both take one table step for each byte, so time is linear. Text that no branch matches is a *gap*.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .char_classes import MAX_CLASSES, NO_CHARACTER, CharClasses

# The backward machine reads *symbols*. An ASCII byte, or a later byte of a character, is its own
# symbol. A first byte becomes `CLASS` plus its character's class, or `LAST_CLASS` plus that class
# if the text ends with this character. A marker byte has the class `NO_CHARACTER`.
CLASS, LAST_CLASS = 0xC0, 0xC0 + MAX_CLASSES
# The forward machine's state is the number of a way, with these flags.
STARTS_PIECE, IN_GAP = 0x80, 0x40
AT_START = 0  # the first state of both machines
_AFTER_GAP, _MATCH_ENDS, _FAILS = 1, 2, 0xFF
_MAX_WAYS, _FLAGS = IN_GAP, STARTS_PIECE | IN_GAP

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


Way = tuple[Any, ...]  # the empty way has matched


class Tables(NamedTuple):
    """Each holds the next state, at `256 * state + input`."""

    backward: NDArray[np.uint8]  # reads symbols
    forward: NDArray[np.uint8]  # reads the states of the backward machine
    class_count: int  # how many classes these tables know
    classes: NDArray[np.uint8]  # by code point


class Machine:
    def __init__(self, pattern: str) -> None:
        self._atoms = [r"\S"] if r"(?!\S)" in pattern else []  # `_ways_on` reads its bit
        branches = self._branches(_SYNTAX.finditer(pattern), "")
        unanchored = tuple(branch for branch in branches if branch[0] != r"\A")
        at_start = tuple(branch[branch[0] == r"\A" :] for branch in branches)
        # Numbered as `AT_START`, `_AFTER_GAP` and `_MATCH_ENDS` say.
        self._first_ways: list[Way] = [(_Choice(at_start),), (_Choice(unanchored),), ()]
        self.classes = CharClasses(self._atoms)
        self.tables = self._built_tables()

    def update_tables(self) -> None:
        """Make `tables` cover the classes that have been learned since."""
        if self.tables.class_count < self.classes.count:
            self.tables = self._built_tables()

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

    def _built_tables(self) -> Tables:
        count = self.classes.count
        classes = range(NO_CHARACTER + 1, count)
        options, can_end = _options_of(self._first_ways, self.classes.masks[classes].tolist())
        symbols = np.zeros(256, np.intp)  # by symbol, its row among the `notes` below
        symbols[:0x80], symbols[0x80:CLASS] = self.classes.table[:0x80], 2 * MAX_CLASSES
        symbols[CLASS:] = range(2 * MAX_CLASSES)

        # A note says for each way what the next state is, or that the way fails.
        notes = np.empty((2 * MAX_CLASSES + 1, len(can_end)), np.uint8)
        notes[:] = np.where(can_end, AT_START, _FAILS)
        last = _notes_before(options, can_end)
        notes[MAX_CLASSES:][classes] = np.where(last == _FAILS, last, last & _FLAGS)
        known = {notes[NO_CHARACTER].tobytes(): AT_START}
        moves: dict[bytes, NDArray[np.uint8]] = {}  # by the ways that can succeed
        backward: list[NDArray[np.uint8]] = []
        while len(backward) < len(known):
            succeeds = np.frombuffer(list(known)[len(backward)], np.uint8) != _FAILS
            if succeeds.tobytes() not in moves:
                notes[classes] = _notes_before(options, succeeds)
                notes[-1] = np.where(succeeds, np.arange(len(succeeds)), _FAILS)
                states = [known.setdefault(note.tobytes(), len(known)) for note in notes]
                moves[succeeds.tobytes()] = np.array(states, np.uint8)[symbols]
            backward.append(moves[succeeds.tobytes()])

        forward = np.zeros((256 // _MAX_WAYS, _MAX_WAYS, 256), np.uint8)  # the same for any flags
        forward[:, : len(can_end), : len(known)] = np.array([list(note) for note in known]).T
        return Tables(np.concatenate(backward), forward.ravel(), count, self.classes.table)


def _ways_on(way: Way, mask: int | None) -> Iterator[Way | None]:
    """The ways past a character (None: past the end), best first. None: the match ends here."""
    if not way:
        yield None
        return
    head, rest = way[0], way[1:]
    if isinstance(head, _Choice):
        for option in head.options:
            yield from _ways_on(option + rest, mask)
    elif isinstance(head, _Repeat):
        if head.most and (mask or 0) & head.atom:
            left = _Repeat(head.atom, max(head.least - 1, 0), max(head.most - 1, _ENDLESS))
            yield (left, *rest) if left.most else rest
        if not head.least:
            yield from _ways_on(rest, mask)
    elif mask is None or (head == r"(?!\S)" and not mask & 1):
        yield from _ways_on(rest, mask)


def _options_of(first_ways: list[Way], masks: list[int]) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """By class and way, the numbers of the ways on; and by way, whether it can end with the text.

    -1 ends the match before the character, and -2 fills up the rows.
    """
    ways, found = list(first_ways), {}
    for number, way in enumerate(ways):  # which grows meanwhile
        for row, mask in enumerate(masks):
            following = list(_ways_on(way, mask))
            ways += [each for each in dict.fromkeys(following) if each and each not in ways]
            found[row, number] = [
                -1 if w is None else ways.index(w, _MATCH_ENDS) for w in following
            ]
    options = np.full((len(masks), len(ways), max(map(len, found.values())) + 1), -2)
    for place, numbers in found.items():
        options[place][: len(numbers)] = numbers
    can_end = np.array([None in _ways_on(way, None) for way in ways])
    can_end[[AT_START, _AFTER_GAP]] = True
    return options, can_end


def _notes_before(options: NDArray[Any], succeeds: NDArray[np.bool_]) -> NDArray[np.uint8]:
    """By class and way, the state after a character, given the ways that can succeed after it."""
    is_open = np.append(succeeds, [True, True])[options]
    best = np.take_along_axis(options, is_open.argmax(2)[..., None], 2)[..., 0]
    starts = np.where(best[:, :2] < 0, _AFTER_GAP | IN_GAP, best[:, :2]) | STARTS_PIECE
    notes = np.where(best == -1, starts[:, [_AFTER_GAP]], np.where(best == -2, _FAILS, best))
    notes[:, :2] = starts
    notes[best[:, _AFTER_GAP] < 0, _AFTER_GAP] = _AFTER_GAP  # the gap goes on
    return notes.astype(np.uint8)
