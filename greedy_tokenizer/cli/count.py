"""`greedy-tokenizer count`."""

import json
from functools import reduce
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

from ..support.terminal import visible
from ..support.threads import limit_threads
from . import options
from .encode import ParseSpecialTokens

if TYPE_CHECKING:
    from ..corpus.shards import Totals


def count(
    source: options.Tokenizer,
    inputs: Annotated[
        list[str] | None,
        Argument(metavar="[INPUT]...", help="Files, folders or globs. By default, standard input."),
    ] = None,
    column: options.Column = "text",
    lines: options.Lines = False,
    format: options.Format = None,
    skip_bad_rows: options.SkipBadRows = False,
    parse_special_tokens: ParseSpecialTokens = False,
    as_json: options.AsJson = False,
    threads: options.Threads = None,
    revision: options.Revision = None,
    trust_remote_code: options.TrustRemoteCode = False,
) -> None:
    """Count the tokens of files, with any tokenizer."""
    limit_threads(threads)

    from ..corpus.counting import STANDARD_INPUT, count_inputs
    from ..corpus.shards import Totals
    from ..opening.tokenizer import open_as_is

    inputs = inputs or [STANDARD_INPUT]
    tokenizer = open_as_is(source, revision, trust_remote_code)
    counted = count_inputs(
        tokenizer,
        inputs,
        column,
        lines,
        format,
        skip_bad_rows,
        split_special_tokens=not parse_special_tokens,
    )
    rows = [{"input": name, **_figures(each)} for name, each in zip(inputs, counted, strict=True)]
    total = _figures(reduce(Totals.plus, counted))
    if as_json:
        print(json.dumps({**total, "inputs": rows}, indent=2))
        return
    print(f"{'documents':>13} {'tokens':>17} {'bytes/token':>12}  input")
    for row in rows if len(rows) == 1 else [*rows, {"input": "total", **total}]:
        ratio = f"{row['bytes_per_token']:.3f}" if row["tokens"] else "-"
        print(f"{row['documents']:13,} {row['tokens']:17,} {ratio:>12}  {visible(row['input'])}")


def _figures(totals: "Totals") -> dict[str, Any]:
    return {
        "documents": totals.documents,
        "tokens": totals.tokens,
        "bytes": totals.text_bytes,
        "bytes_per_token": totals.text_bytes / totals.tokens if totals.tokens else None,
    }
