"""The functions that run for every byte or token. Here they are Python; the kernel has its own."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .lexicon import Ids, Positions
from .matcher import Matcher
from .trie_regex import longest_of

Finder = Callable[[bytes], Any]  # true if the bytes hold any of some needles


@dataclass(frozen=True)
class Toolkit:
    matcher: Callable[[dict[bytes, int]], Matcher]
    finder: Callable[[list[bytes]], Finder]
    # Compiles a function that loops over arrays, if this toolkit has a compiler. It is compiled
    # for the types of its first call, so other types need a `variant` of their own.
    loop: Callable[..., Callable[..., Any]]
    # Gives `objects[keys]`, as lists of some lengths.
    rows_of: Callable[[NDArray[np.object_], Ids, Positions], list[list[Any]]]
    # Only the kernel has these: `TextPass`, `numbered_chars`, `joined_batch` and `Gatherer`.
    text_pass: Any = None
    origins_of: Any = None
    joined_batch: Any = None
    gatherer: Any = None


def _regex_finder(needles: list[bytes]) -> Finder:
    pattern = longest_of(needle.decode("latin-1") for needle in needles)
    return re.compile(pattern.encode("latin-1")).search


def _on_memoryviews(function: Callable[..., Any], variant: Any = None) -> Callable[..., Any]:
    """Python indexes those faster than arrays."""
    return lambda *given: function(*(getattr(each, "data", each) for each in given))


def _sliced_lists(objects: NDArray[np.object_], keys: Ids, lengths: Positions) -> list[list[Any]]:
    flat, bounds = objects.take(keys), [0, *lengths.cumsum().tolist()]
    return [flat[start:stop].tolist() for start, stop in pairwise(bounds)]


PYTHON_TOOLKIT = Toolkit(Matcher, _regex_finder, _on_memoryviews, _sliced_lists)
