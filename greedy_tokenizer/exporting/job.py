"""What a target is asked to export, and how it answers."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..definition.definition import Definition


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
