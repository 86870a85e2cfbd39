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
from .word_rule import may_be_token, may_touch

Rule = Callable[[bytes], bool]  # which tokens are allowed

BYTES = [bytes([byte]) for byte in range(256)]

# The vocabulary grows by this factor in each round, starting from the 256 bytes.
_GROWTH, _FIRST_SIZE = 1.5, 256
# A token shows its worth only once it is matched, so the last rounds overshoot the size and shrink.
_LAST_SIZES = 1.25, 1.1, 1, 1
# Rounds below 60% of the size find only common tokens, for which an eighth of the text is enough.
_EARLY_SIZE, _EARLY_TEXT, _MIN_EARLY_BLOCKS = 0.6, 0.125, 256


def learn(
    blocks: bytearray,
    fixed: list[bytes],
    wanted: int,
    show_progress: Callable[[float], None],
    may_try: Rule = may_be_token,
    may_stay: Rule = may_be_token,
) -> list[bytes]:
    """`wanted` tokens to add to the `fixed` ones, or as many as the text has, shortest first.

    `fixed` has all 256 bytes. A token that passes only `may_try` can be a step towards a longer
    one, but is not in the result.
    """
    size, touches = _FIRST_SIZE + wanted, may_touch(fixed)
    goals = [int(size * share) for share in _LAST_SIZES]
    while goals[0] > _FIRST_SIZE * _GROWTH:
        goals.insert(0, int(goals[0] / _GROWTH))

    early_blocks = max(int(len(blocks) // BLOCK_BYTES * _EARLY_TEXT), _MIN_EARLY_BLOCKS)
    batches, is_early = list(distinct_runs(blocks[: early_blocks * BLOCK_BYTES], touches)), True
    learned, before = list[bytes](), -1
    for done, goal in enumerate(goals, 1):
        if is_early and goal >= size * _EARLY_SIZE:
            batches.clear()  # first, so that both lists are never in memory together
            batches, is_early = list(distinct_runs(blocks, touches)), False
        is_last = done > len(goals) - _LAST_SIZES.count(1)
        learned = _round(
            fixed, learned, batches, goal - _FIRST_SIZE, may_stay if is_last else may_try
        )
        show_progress(done / len(goals))
    while before < len(learned) < wanted:  # a small text offers few pairs in each round
        before, learned = len(learned), _round(fixed, learned, batches, wanted, may_stay)
    return sorted(learned, key=lambda token: (len(token), token))


def _round(
    fixed: list[bytes], learned: list[bytes], batches: list[Runs], room: int, is_allowed: Rule
) -> list[bytes]:
    """The `room` tokens of highest worth, among the `learned` ones and the pairs of neighbours."""
    tokens = fixed + learned
    kernel = kernel_for(tokens)
    counts = count(kernel, len(tokens), batches)
    worths = counts.tokens[len(fixed) :] * _extra_tokens_without(tokens, len(fixed), kernel)
    old = [index for index in _highest_first(worths).tolist() if is_allowed(learned[index])]
    old_worths, new = worths[old].tolist(), list[bytes]()
    for pair in _highest_first(counts.pairs):
        # Once the room is full, a pair has to beat the weakest old token that is still in.
        weakest = room - len(new) - 1
        if weakest < 0 or (weakest < len(old) and old_worths[weakest] >= counts.pairs[pair]):
            break
        left, right = divmod(int(counts.pair_keys[pair]), len(tokens))
        if is_allowed(joined := tokens[left] + tokens[right]):
            new.append(joined)
    return [learned[index] for index in sorted(old[: room - len(new)])] + new


def _highest_first(values: Array) -> Array:
    """A stable, descending `argsort`. Sorting value and index as one number is far faster."""
    keys = values * -len(values)
    keys += np.arange(len(values))
    keys.sort()
    keys %= max(len(values), 1)
    return keys


def _extra_tokens_without(tokens: list[bytes], fixed: int, kernel: Kernel) -> Array:
    """For each token after the `fixed` ones: how many more tokens its text would take without it.

    Without `abcd`, its text is matched as its longest prefix, say `ab`, and then as `c` and `d`: 2.
    """
    lengths = np.fromiter(map(len, tokens), np.int64)
    text = np.frombuffer(END.join([*tokens[fixed:], b""]), np.uint8)
    spans = lengths[fixed:] + 1
    place = np.arange(len(text)) - np.repeat(spans.cumsum() - spans, spans)

    def match(keep: Array) -> tuple[Ids, Positions]:
        return kernel.match(text[keep].tobytes() + END, len(spans))

    ids, starts = match(place != np.repeat(lengths[fixed:] - 1, spans))  # all but the last byte
    _, starts = match(place >= np.repeat(lengths[ids[starts[:-1]]], spans))  # all after the prefix
    return np.diff(starts)
