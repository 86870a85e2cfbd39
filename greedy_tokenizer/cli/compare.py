"""`greedy-tokenizer compare`."""

from argparse import Namespace
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from .mock import AsJson, Revision, Source, TrustRemoteCode


class CompareCommand(TyperCommand):
    """Lets `--model` stand without a value, which typer has no way to declare."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words = [
            "--model=" if word == "--model" and following.startswith("-") else word
            for word, following in zip(args, [*args[1:], "-"], strict=False)
        ]
        return super().parse_args(ctx, words)


def compare(
    source: Source,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="UTF-8 text.")],
    model: Annotated[
        str | None,
        typer.Option(
            "--model",
            metavar="[NAME]",
            help="Add bits per byte under this causal model, by default SOURCE.",
        ),
    ] = None,
    model_bytes: Annotated[
        int, typer.Option(min=1, metavar="N", help="How much of each file the model reads.")
    ] = 20_000,
    as_json: AsJson = False,
    revision: Revision = None,
    trust_remote_code: TrustRemoteCode = False,
) -> None:
    """Show what going greedy costs on your text."""
    from ..comparing.run import run

    run(Namespace(**locals(), json=as_json))
