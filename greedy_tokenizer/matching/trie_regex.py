"""A set of strings as one regex that matches the longest of them.

The syntax is common to Python's `re`, Oniguruma and Rust's regex engines.
"""

from collections.abc import Iterable
from itertools import groupby
from math import isqrt
from operator import itemgetter
from os.path import commonprefix

_MAX_DEPTH = 12  # tokenizers 1.0 refuses deep nesting
_MAX_BRANCHES = 24  # engines try branches one by one, so wider groups get an index
_ESCAPES = {ord(char): "\\" + char for char in "\\^$.|?*+()[]{}-&~#"}


def escape(text: str) -> str:
    return text.translate(_ESCAPES)


def any_of(chars: Iterable[str]) -> str:
    return f"[{escape(''.join(chars))}]"


def longest_of(strings: Iterable[str]) -> str:
    """For `a`, `ab`, `ac` and `b` this is `(?:a(?:[bc])?|[b])`."""
    ordered = sorted(set(strings) - {""})
    return _group(ordered, 1) if ordered else r"[^\s\S]"


def _group(strings: list[str], depth: int) -> str:
    optional = "" if strings[0] else "?"
    strings = strings[1:] if optional else strings
    if depth >= _MAX_DEPTH or len(strings) == 1:
        branches = [escape(string) for string in sorted(strings, key=len, reverse=True)]
        return f"(?:{'|'.join(branches)}){optional}"

    heads, branches, leaves = [], [], []
    for head, members in groupby(strings, itemgetter(0)):
        family = list(members)
        if len(family) > 1:
            stem = commonprefix(family)  # noqa: RUF071 (these are not paths)
            tails = [string[len(stem) :] for string in family]
            branches.append(escape(stem) + _group(tails, depth + 1))
        elif len(family[0]) > 1:
            branches.append(escape(family[0]))
        else:
            leaves.append(head)
            continue
        heads.append(head)
    if len(branches) > _MAX_BRANCHES and depth <= 3:
        branches = _indexed(heads, branches)
    if leaves:
        branches.append(any_of(leaves))
    return f"(?:{'|'.join(branches)}){optional}"


def _indexed(heads: list[str], branches: list[str]) -> list[str]:
    size = isqrt(len(branches))
    return [
        f"(?={any_of(heads[at : at + size])})(?:{'|'.join(branches[at : at + size])})"
        for at in range(0, len(branches), size)
    ]
