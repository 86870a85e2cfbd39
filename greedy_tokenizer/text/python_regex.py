"""Rewrites a source's word pattern for Python's `re`, with the classes of `tokenizers` itself."""

import re
from functools import lru_cache

import numpy as np

from ..matching.trie_regex import escape
from ..spec.components import replace_regex, stock_component

_CLASS = re.compile(r"\[\^?(?:\\.|[^\]\[\\])+\]|\\[pP]\{\w+\}|\\[sSwWdD]")
_COMMON_SYNTAX = re.compile(
    r"(?:\(\?i:[strevmld'|]+\)|\(\?[:=!]|\{\d+(?:,\d*)?\}(?![+?])|\\[rnt|.]|[^\\({^$.\[])*"
)
_ATOM = rf"{_CLASS.pattern}|\\.|[^|()]"
_BRANCH = re.compile(rf"(?:\((?:{_ATOM}|\|)*+\)|{_ATOM})++")
_REPEAT_FIRST = re.compile(rf"({_CLASS.pattern}| )([?*+])(?![?+])(.*)", re.DOTALL)


def is_translatable(pattern: str) -> bool:
    return _COMMON_SYNTAX.fullmatch(_CLASS.sub("x", pattern)) is not None


def translated(pattern: str, limit: int) -> str:
    """For texts whose code points are all below `limit`."""
    branches = _BRANCH.findall(pattern)
    if "|".join(branches) == pattern:  # else groups nest
        pattern = "|".join(map(_with_first_char, branches))
    return _CLASS.sub(lambda found: _stock_class(found[0], limit), pattern)


def _with_first_char(branch: str) -> str:
    """`a?b+` as `ab+|bb*`: `re` skips a branch at a glance only if it starts with no repeat."""
    if not (found := _REPEAT_FIRST.fullmatch(branch)):
        return branch
    first, repeat, rest = found.groups()
    taken = first + rest if repeat == "?" else f"{first}{first}*{rest}"
    return taken if repeat == "+" else f"{taken}|{_with_first_char(rest)}"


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
