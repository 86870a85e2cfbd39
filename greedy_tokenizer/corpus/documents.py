"""Streams the documents of INPUT... as batches of UTF-8. It needs no tokenizer."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..storage.files import blaming
from ..support.terminal import note
from .formats.base import BadRow, Batch, Reading, Span, batch_of
from .formats.compression import opened
from .formats.pieces import after_last_line, before_last_character, line_number
from .inputs import find_files
from .recognizing import HEAD_BYTES, check_compression, format_called, recognize

_NAMED_ROWS = 5


@dataclass
class SkippedRows:
    count: int = 0
    first: list[tuple[str, BadRow]] = field(default_factory=list)  # each with its file

    def add(self, more: "SkippedRows") -> None:
        self.count += more.count
        self.first = (self.first + more.first)[:_NAMED_ROWS]

    def messages(self) -> list[str]:
        if not self.count:
            return []
        rows = "1 bad row" if self.count == 1 else f"{self.count:,} bad rows"
        which = f". The first {len(self.first)}" if self.count > len(self.first) else ""
        return [f"Skipped {rows}{which}:", *(_described(*each) for each in self.first)]


def _described(path: str, row: BadRow) -> str:
    number = row.number + line_number(path, row.counted_from) - 1
    return f"{path}: {row.unit} {number}: {row.problem.rstrip('.')}."


def read_documents(
    inputs: Sequence[str],
    column: str = "text",
    lines: bool = False,
    format: str | None = None,
    skip_bad_rows: bool = False,
) -> tuple[int, Iterator[Batch]]:
    """The inputs' size on disk, and batches whose sizes add up to it.

    A long text file comes as several texts, parted at line ends where it has any. Skipped rows are
    reported on standard error, after the last batch.
    """
    spans = find_spans(inputs, column, lines, format)
    reading = Reading(column, _between_lines_or_characters, skip_bad_rows)

    def batches() -> Iterator[Batch]:
        skipped = SkippedRows()
        for span in spans:
            yield from read_span(span, reading, skipped)
        for message in skipped.messages():
            note(message)

    return sum(span.size for span in spans), batches()


def _between_lines_or_characters(block: memoryview) -> int | None:
    return after_last_line(block) or before_last_character(block)


def find_spans(
    inputs: Sequence[str], column: str, lines: bool, format: str | None, size: int = sys.maxsize
) -> list[Span]:
    """The inputs in parts that can be read apart, of about `size` bytes where a format allows."""
    asked = None if format is None else format_called(format)
    spans: list[Span] = []
    for path in map(str, find_files(inputs, any_ending=asked is not None)):
        with blaming(path), opened(path) as (file, content):
            head = content.read(HEAD_BYTES)
            check_compression(Path(path), head, was_unpacked=content is not file)
            found = recognize(Path(path), head, column, lines, asked)
            whole = Span(path, found.name, Path(path).stat().st_size)
            if content is not file and found.signatures:
                raise ValueError(f"{found.name} cannot be read through a compressor. Unpack it.")
            spans += found.divide(whole, size) if found.divide and content is file else [whole]
    return spans


def read_span(span: Span, reading: Reading, skipped: SkippedRows) -> Iterator[Batch]:
    with blaming(span.path), opened(span.path) as (file, content):
        format, done = format_called(span.format), 0
        for item in format.read(span, content, reading):
            if isinstance(item, BadRow):
                if not reading.skip_bad_rows:
                    remedy = "To go on without such rows, pass --skip-bad-rows."
                    raise ValueError(f"{_described(span.path, item)} {remedy}")
                skipped.add(SkippedRows(1, [(span.path, item)]))
                continue
            # A binary format is not read from front to back, so its progress is an estimate.
            reached = done + item.texts.size if format.signatures else file.tell() - span.start
            size = min(reached, span.size) - done
            done += size
            yield item._replace(size=size)
    if done < span.size:
        yield batch_of([])._replace(size=span.size - done)
