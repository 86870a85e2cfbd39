"""Chooses the tokens, by matching the text again and again.

Each round matches it with the tokens so far, and keeps the best of the old tokens and of the pairs
of neighbours. Their *worth* is the number of tokens that they save:

    the text `abc abc abd`     matched as    old tokens, pairs and their worth
    round 1                    a b c ...     ab 3, bc 2, bd 1
    round 2, with ab           ab c ...      ab 3, abc 2, abd 1
    round 3, with abc, abd     abc ...       ab 0, abc 2, abd 1

So a token that was only a step towards a longer one gives its place up, where BPE has to keep it.
"""

from collections.abc import Callable, Iterator
from itertools import islice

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
_LAST_SIZES = 1.25, 1.12, 1.05, 1, 1
# The commonest tokens can be found in a small part of the text.
_EARLY_SIZE, _EARLY_TEXT = 1 / 3, 1 / 8


def learn(
    blocks: bytearray, fixed: list[bytes], size: int, show_progress: Callable[[float], None]
) -> list[bytes]:
    """`size` tokens, `fixed` among them, or as many as the text has."""
    early_bytes = int(len(blocks) * _EARLY_TEXT) // BLOCK_BYTES * BLOCK_BYTES
    early, everything = list(distinct_runs(blocks[:early_bytes])), list(distinct_runs(blocks))
    goals = [int(size * share) for share in _LAST_SIZES]
    while goals[0] > len(fixed) * _GROWTH:
        goals.insert(0, int(goals[0] / _GROWTH))

    tokens, before = fixed, 0
    for done, goal in enumerate(goals, 1):
        tokens = _best(tokens, len(fixed), early if goal < size * _EARLY_SIZE else everything, goal)
        show_progress(done / len(goals))
    while before < len(tokens) < size:  # a small text offers few pairs in each round
        before, tokens = len(tokens), _best(tokens, len(fixed), everything, size)
    return tokens


def _best(tokens: list[bytes], fixed: int, batches: list[Runs], size: int) -> list[bytes]:
    """One round. The first `fixed` tokens stay."""
    kernel, learned = kernel_for(tokens), tokens[fixed:]
    counts = count(kernel, len(tokens), batches)
    saved = counts.tokens[fixed:] * _extra_tokens_without(learned, tokens, kernel)
    worths = np.concatenate([saved, counts.pairs])

    def candidates() -> Iterator[bytes]:
        for index in map(int, np.argsort(-worths, kind="stable")):
            pair = index - len(learned)
            if pair < 0:
                yield learned[index]
            elif may_be_token(joined := tokens[counts.left[pair]] + tokens[counts.right[pair]]):
                yield joined

    return [*tokens[:fixed], *islice(candidates(), size - fixed)]


def _extra_tokens_without(learned: list[bytes], tokens: list[bytes], kernel: Kernel) -> Array:
    """Without a token, its text is matched as its longest prefix and this many more."""

    def match(texts: list[bytes]) -> tuple[Ids, Positions]:
        return kernel.match(END.join([*texts, END]), len(texts))

    ids, starts = match([token[:-1] for token in learned])
    prefixes = ids[starts[:-1]].tolist()
    rests = [token[len(tokens[i]) :] for token, i in zip(learned, prefixes, strict=True)]
    return np.diff(match(rests)[1])
