"""`greedy-tokenizer compare`."""

import json
from argparse import Namespace
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text
from transformers import PreTrainedTokenizerFast

from ..classes.fast import GreedyTokenizerFast
from ..console.opening import open_source
from ..console.terminal import byte_progress, visible
from ..storage.files import not_utf8
from ..storage.loading import blaming
from .tally import Tally, token_lengths

_DOCUMENT_CHARS = 2000
_BATCH = 256
_TITLES = {"source": "source", "greedy": "greedy", "greedy_in_words": "greedy in words"}
_ROWS = {
    "tokens": ("tokens", ",d"),
    "tokens_per_byte": ("tokens per byte", ".4f"),
    "identical_share": ("tokens identical to the source's", ".1%"),
    "unknown_rate": ("unknown tokens", ".2%"),
    "round_trip_share": ("documents that decode exactly", ".1%"),
    "megabytes_per_second": ("MB/s", ".1f"),
    "bits_per_byte": ("bits per byte", ".3f"),
}


def run(args: Namespace) -> None:
    total = sum(path.stat().st_size for path in args.files)
    source = _open(args)
    greedy = GreedyTokenizerFast.mock_tokenizer(source)
    in_words = GreedyTokenizerFast.mock_tokenizer(source, keep_word_boundaries=True)
    tallies = dict(zip(_TITLES, map(Tally, (source, greedy, in_words)), strict=True))
    quality = {} if args.model is None else _bits_per_byte(args, tallies)

    size, lengths = 0, token_lengths(greedy.engine.definition)
    with byte_progress("comparing", total) as advance:
        documents = (document for path in args.files for document in _documents(path))
        while batch := list(islice(documents, _BATCH)):
            for tally in tallies.values() if not size else ():
                tally.encode(batch)  # so that building tables is not timed
            rows = [tally.measure(batch) for tally in tallies.values()]
            for tally, own in zip(tallies.values(), rows, strict=True):
                for theirs, ours in zip(rows[0], own, strict=True):
                    tally.align(theirs, ours, lengths)
            size += (batch_size := len("".join(batch).encode()))
            advance(batch_size)
    if not size:
        raise ValueError("the files have no text")

    names = greedy.engine.definition.tokens
    reports = {
        name: tally.report(size, names) | quality.get(name, {}) for name, tally in tallies.items()
    }
    if args.json:
        print(json.dumps({"bytes": size, "documents": tallies["source"].documents, **reports}))
    else:
        _print(reports, size)


def _open(args: Namespace) -> Any:
    if not Path(args.source).is_file():
        return open_source(args.source, args.revision, args.trust_remote_code)
    if not args.source.lower().endswith(".json"):
        raise ValueError(
            f"{args.source} is only a vocabulary. Comparing needs a tokenizer: a Hub id, a folder "
            "or a tokenizer.json."
        )
    with blaming(args.source):
        return PreTrainedTokenizerFast(tokenizer_file=args.source)


def _documents(path: Path) -> Iterator[str]:
    """Of about the same size, and ending with a line where the lines allow it."""
    with path.open(encoding="utf-8-sig") as file:
        try:
            while document := file.read(_DOCUMENT_CHARS):
                yield document + file.readline(_DOCUMENT_CHARS)
        except UnicodeDecodeError:
            raise not_utf8(path) from None


def _bits_per_byte(args: Namespace, tallies: dict[str, Tally]) -> dict[str, dict[str, float]]:
    from .model_quality import Scorer

    revision = None if args.model else args.revision
    size = len(tallies["source"].tokenizer)
    scorer = Scorer(args.model or args.source, args.trust_remote_code, revision, size)
    documents = []
    for path in args.files:
        left = args.model_bytes
        for document in _documents(path):
            documents.append(document)
            if (left := left - len(document.encode())) <= 0:
                break
    sizes = [len(document.encode()) for document in documents]
    bits = dict.fromkeys(tallies, 0.0)
    with byte_progress("scoring", sum(sizes)) as advance:
        for document, size in zip(documents, sizes, strict=True):
            for name, tally in tallies.items():
                bits[name] += scorer.bits(tally.encode([document])[0])
            advance(size)
    return {name: {"bits_per_byte": total / max(sum(sizes), 1)} for name, total in bits.items()}


def _print(reports: dict[str, dict[str, Any]], size: int) -> None:
    console = Console(highlight=False)
    table = Table(f"{size:,} bytes")
    for title in _TITLES.values():
        table.add_column(title, justify="right")
    for key, (title, style) in _ROWS.items():
        if key in reports["source"]:
            table.add_row(title, *(format(report[key], style) for report in reports.values()))
    console.print(table)
    for name, report in reports.items():
        if report["differences"]:
            table = Table("times", "source", _TITLES[name], title="Commonest differences")
            for entry in report["differences"]:
                sides = (Text(visible("|".join(entry[side]))) for side in ("source", "greedy"))
                table.add_row(f"{entry['count']:,}", *sides)
            console.print(table)
