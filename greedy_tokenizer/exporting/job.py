"""What a target is asked to export, and how it finds and reports what it cannot do."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..definition.definition import Added, Definition


@dataclass(frozen=True)
class ExportJob:
    tokenizer: Any
    target: str
    model: Path | None = None  # a model whose tokenizer is to be replaced
    bos_eos: bool = True  # whether the target has to add what the template adds
    notes: list[str] = field(default_factory=list)  # what the user should know about the result

    @property
    def definition(self) -> Definition:
        return self.tokenizer.engine.definition

    def refuse(self, obstacles: Iterable[str]) -> None:
        """Raise one error that names all the parts that the target cannot do, if there are any."""
        if parts := list(dict.fromkeys(obstacles)):
            raise ValueError(
                f"cannot export to {self.target} faithfully, because of {'; and '.join(parts)}"
            )


def examples(items: Collection[Any], shown: int = 3) -> str:
    more = f" and {len(items) - shown:,} more" if len(items) > shown else ""
    return ", ".join(f"{item!r:.60}" for item in list(items)[:shown]) + more


def overlapping(added: Collection[Added]) -> Iterator[tuple[Added, Added]]:
    """Pairs of added tokens for which it matters which one a runtime cuts out of a text first.

    We cut from the left, the longest first, and normalized tokens after all the others. So `ab`
    and `bc` compete in `abc`, and so do a normalized `abc` and a `b` that is not normalized.
    """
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
