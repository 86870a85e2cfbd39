"""Finds the added tokens for which it matters in what order a runtime cuts them out.

We cut from the left, the longest first, and normalized tokens only after all the others.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator

from ..definition.definition import Added


def overlapping(added: Collection[Added]) -> Iterator[tuple[Added, Added]]:
    """Such as `ab` and `bc` in `abc`; or `abc` and `b`, if `b` is cut out earlier."""
    starting_with = defaultdict(list)
    for token in added:
        for size in range(1, len(token.content)):
            starting_with[token.content[:size]].append(token)
    early = [token for token in added if not token.normalized]
    for left in added:
        for at in range(1, len(left.content)):
            yield from ((left, right) for right in starting_with[left.content[at:]])
        if left.normalized:
            yield from ((left, inner) for inner in early if inner.content in left.content)
