"""Chooses the tokens, by matching the text again and again.

Each round matches it with the tokens so far, and keeps the best of the old tokens and of the pairs
of neighbours. Their *worth* is the number of tokens that they save:

    the words abc, abc, abd    matched as    old tokens, pairs and their worth
    round 1                    a b c ...     ab 3, bc 2, bd 1
    round 2, with ab           ab c ...      ab 3, abc 2, abd 1
    round 3, with abc, abd     abc ...       ab 0, abc 2, abd 1

So a token that was only a step towards a longer one gives its place up, where BPE has to keep it.
"""

from collections.abc import Callable

import numpy as np

from ..kernel.compiling import Array
from ..kernel.walk import Kernel
from ..matching.lexicon import END, Ids, Positions
from .counting import count, kernel_for
from .runs import Runs, distinct_runs
from .sampling import BLOCK_BYTES
from .word_rule import may_be_token

_GROWTH = 1.5
# Tokens show their worth only once they are in, so the vocabulary overshoots and then shrinks.
_LAST_SIZES = 1.25, 1.1, 1, 1
# Up to this share of the size, tokens are common enough to be found in a part of the text.
_EARLY_SIZE, _EARLY_TEXT, _MIN_EARLY_BLOCKS = 0.6, 0.125, 256


def learn(
    blocks: bytearray, fixed: list[bytes], size: int, show_progress: Callable[[float], None]
) -> list[bytes]:
    """`size` tokens, `fixed` among them, or as many as the text has."""
    early_blocks = max(int(len(blocks) // BLOCK_BYTES * _EARLY_TEXT), _MIN_EARLY_BLOCKS)
    early = list(distinct_runs(blocks[: early_blocks * BLOCK_BYTES]))
    everything = list(distinct_runs(blocks))
    goals = [int(size * share) for share in _LAST_SIZES]
    while goals[0] > len(fixed) * _GROWTH:
        goals.insert(0, int(goals[0] / _GROWTH))

    tokens, before = fixed, 0
    for done, goal in enumerate(goals, 1):
        batches = early if goal < size * _EARLY_SIZE else everything
        tokens = _round(tokens, len(fixed), batches, goal)
        show_progress(done / len(goals))
    while before < len(tokens) < size:  # a small text offers few pairs in each round
        before, tokens = len(tokens), _round(tokens, len(fixed), everything, size)
    return tokens


def _round(tokens: list[bytes], fixed: int, batches: list[Runs], size: int) -> list[bytes]:
    """The first `fixed` tokens, and the best of the others and of the pairs."""
    kernel = kernel_for(tokens)
    counts = count(kernel, len(tokens), batches)
    worths = counts.tokens[fixed:] * _extra_tokens_without(tokens, fixed, kernel)
    old, pairs = _highest_first(worths), _highest_first(counts.pairs)

    room, new = size - fixed, list[bytes]()
    old_ones_ahead = np.searchsorted(-worths[old], -counts.pairs[pairs], "right")
    for pair, ahead in zip(pairs, old_ones_ahead, strict=True):
        if ahead + len(new) >= room:
            break
        if may_be_token(joined := tokens[counts.left[pair]] + tokens[counts.right[pair]]):
            new.append(joined)
    kept = np.sort(old[: room - len(new)]) + fixed
    return [*tokens[:fixed], *(tokens[index] for index in kept.tolist()), *new]


def _highest_first(values: Array) -> Array:
    """A stable `argsort`, but several times faster."""
    return np.sort(-values * len(values) + np.arange(len(values))) % max(len(values), 1)


def _extra_tokens_without(tokens: list[bytes], fixed: int, kernel: Kernel) -> Array:
    """Without a token, its text is matched as its longest prefix and this many tokens more."""
    lengths = np.fromiter(map(len, tokens), np.int64)
    text = np.frombuffer(END.join([*tokens[fixed:], b""]), np.uint8)
    spans = lengths[fixed:] + 1
    place = np.arange(len(text)) - np.repeat(spans.cumsum() - spans, spans)

    def match(keep: Array) -> tuple[Ids, Positions]:
        return kernel.match(text[keep].tobytes() + END, len(spans))

    ids, starts = match(place != np.repeat(lengths[fixed:] - 1, spans))  # all but the last byte
    _, starts = match(place >= np.repeat(lengths[ids[starts[:-1]]], spans))  # all after the prefix
    return np.diff(starts)
