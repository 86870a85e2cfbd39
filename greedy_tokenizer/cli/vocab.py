"""`greedy-tokenizer vocab`."""

import sys
from heapq import nlargest
from typing import Annotated, Any

from typer import Argument

from ..support.terminal import quoted, readable, write_exactly
from ..support.threads import limit_threads
from . import options

_LONGEST_SHOWN = 5
_BYTES_SHOWN = 60


def vocab(
    source: options.Tokenizer,
    inputs: Annotated[
        list[str] | None,
        Argument(metavar="[INPUT...]", help="Count each token in these files, folders or globs."),
    ] = None,
    column: options.Column = "text",
    lines: options.Lines = False,
    format: options.Format = None,
    skip_bad_rows: options.SkipBadRows = False,
    threads: options.Threads = None,
    revision: options.Revision = None,
    trust_remote_code: options.TrustRemoteCode = False,
) -> None:
    """List a tokenizer's tokens, and how often a corpus uses each."""
    limit_threads(threads)

    import numpy as np

    from ..corpus.counting import count_inputs
    from ..opening.token_table import TokenTable
    from ..opening.tokenizer import open_as_is

    tokenizer = open_as_is(source, revision, trust_remote_code)
    table = TokenTable(tokenizer)
    rows = [f"{i}\t{readable(data)}\t{table.kind(i)}" for i, data in enumerate(table.token_bytes)]
    if not inputs:
        return write_exactly("\n".join(rows) + "\n")

    counts = np.zeros(len(rows), np.int64)

    def add_up(ids: Any) -> None:
        counts[:] += np.bincount(ids, minlength=len(counts))

    totals = count_inputs(tokenizer, inputs, column, lines, format, skip_bad_rows, on_ids=add_up)
    if not counts.any():
        raise ValueError("the inputs have no text")
    write_exactly("".join(map("{}\t{}\n".format, rows, counts.tolist())))
    print(_summary(table, counts.tolist(), sum(t.text_bytes for t in totals)), file=sys.stderr)


def _summary(table: Any, counts: list[int], text_bytes: int) -> str:
    tokens, token_bytes = sum(counts), table.token_bytes
    # A text is not expected to have the other kinds, so they are not missed.
    ids = [i for i in range(len(counts)) if table.kind(i) in ("byte", "ordinary", "added")]
    single_bytes = sum(counts[i] for i in ids if len(token_bytes[i]) == 1)
    unused = sum(not counts[i] for i in ids)
    longest = (
        f"{quoted(token_bytes[i][:_BYTES_SHOWN])}{'...' * (len(token_bytes[i]) > _BYTES_SHOWN)} "
        f"(id {i}, {len(token_bytes[i]):,} bytes, count {counts[i]:,})"
        for i in nlargest(_LONGEST_SHOWN, ids, key=lambda i: len(token_bytes[i]))
    )
    facts = {
        "tokens": f"{tokens:,}",
        "bytes per token": f"{text_bytes / tokens:.3f}",
        "single bytes": f"{single_bytes / tokens:.1%} of the tokens",
        "unused ids": f"{unused:,} of {len(ids):,} ({unused / max(len(ids), 1):.1%})",
        "longest tokens": f"\n{'':17}".join(longest),
    }
    return "\n".join(f"{name:17}{value}" for name, value in facts.items())
