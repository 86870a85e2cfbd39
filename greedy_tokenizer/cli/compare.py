"""`greedy-tokenizer compare`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from .options import AsJson, Revision, Source, TrustRemoteCode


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
    other: Annotated[
        str | None,
        typer.Option(
            "--with", metavar="OTHER", help="Compare with this tokenizer, not with SOURCE's mocks."
        ),
    ] = None,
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
    """Show what going greedy costs on your text, or how two tokenizers differ."""
    from ..comparing.contenders import with_mocks, with_other
    from ..comparing.run import bits_per_byte, compare_on
    from ..comparing.tables import print_report

    if other is None:
        contenders = with_mocks(source, revision, trust_remote_code)
    else:
        contenders = with_other(source, other, revision, trust_remote_code)
    scores = {}
    if model is not None:
        from ..comparing.model_quality import load_model

        loaded = load_model(model or source, trust_remote_code, None if model else revision)
        scores = bits_per_byte(loaded, files, model_bytes, contenders)
    report = compare_on(files, contenders)
    for name, score in scores.items():
        report[name]["bits_per_byte"] = score
    if as_json:
        print(json.dumps(report))
    else:
        print_report(report)
