"""`greedy-tokenizer compare`."""

import json
from typing import Annotated

import typer

from . import options


def compare(
    source: options.Source,
    inputs: options.Inputs,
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
        int, typer.Option(min=1, metavar="N", help="How much of each INPUT the model reads.")
    ] = 20_000,
    column: options.Column = "text",
    lines: options.Lines = False,
    format: options.Format = None,
    skip_bad_rows: options.SkipBadRows = False,
    as_json: options.AsJson = False,
    revision: options.Revision = None,
    trust_remote_code: options.TrustRemoteCode = False,
) -> None:
    """Show what going greedy costs on your text, or how two tokenizers differ."""
    from ..comparing.contenders import with_mocks, with_other
    from ..comparing.run import bits_per_byte, compare_on
    from ..comparing.tables import print_report
    from ..corpus.documents import read_documents

    size, batches = read_documents(inputs, column, lines, format, skip_bad_rows)
    if other is None:
        contenders = with_mocks(source, revision, trust_remote_code)
    else:
        contenders = with_other(source, other, revision, trust_remote_code)
    scores = {}
    if model is not None:
        from ..comparing.model_quality import load_model

        loaded = load_model(model or source, trust_remote_code, None if model else revision)
        samples = [read_documents([one], column, lines, format, skip_bad_rows)[1] for one in inputs]
        scores = bits_per_byte(loaded, samples, model_bytes, contenders)
    report = compare_on(batches, size, contenders, readable=not as_json)
    for name, score in scores.items():
        report[name]["bits_per_byte"] = score
    if as_json:
        print(json.dumps(report))
    else:
        print_report(report, {key: each.name for key, each in contenders.items()})
