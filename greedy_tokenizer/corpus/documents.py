"""Streams the documents of INPUT... as batches of UTF-8. It needs no tokenizer."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ..storage.files import blaming
from .formats.base import Batch, Reading, Span
from .formats.streams import after_last_line, before_last_character, opened
from .inputs import find_files
from .recognizing import HEAD_BYTES, format_called, recognize

SPAN_BYTES = 1 << 25


def read_documents(
    inputs: Sequence[str], column: str = "text", lines: bool = False, format: str | None = None
) -> tuple[int, Iterator[Batch]]:
    """The inputs' size on disk, and batches whose sizes add up to it.

    A long text file comes as several texts, parted at line ends where it has any.
    """
    spans = find_spans(inputs, column, lines, format)
    reading = Reading(column, _between_lines_or_characters)
    batches = (batch for span in spans for batch in read_span(span, reading))
    return sum(span.size for span in spans), batches


def _between_lines_or_characters(block: bytes) -> int | None:
    return after_last_line(block) or before_last_character(block)


def find_spans(
    inputs: Sequence[str], column: str, lines: bool, format: str | None, size: int = SPAN_BYTES
) -> list[Span]:
    """The inputs in parts that can be read apart, of about `size` bytes where a format allows."""
    asked = None if format is None else format_called(format)
    spans: list[Span] = []
    for path in map(str, find_files(inputs, any_ending=asked is not None)):
        with blaming(path), opened(path) as (file, content):
            found = recognize(Path(path), content.read(HEAD_BYTES), column, lines, asked)
            whole = Span(path, found.name, Path(path).stat().st_size)
            if content is not file and found.signatures:
                raise ValueError(f"{found.name} cannot be read through a compressor. Unpack it.")
            spans += found.divide(whole, size) if found.divide and content is file else [whole]
    return spans


def read_span(span: Span, reading: Reading) -> Iterator[Batch]:
    with blaming(span.path), opened(span.path) as (file, content):
        format, done = format_called(span.format), 0
        for batch in format.read(span, content, reading):
            if format.signatures:  # a binary format is not read from front to back
                reached = done + sum(map(len, batch.texts))
            else:
                reached = file.tell() - span.start
            size = min(reached, span.size) - done
            done += size
            yield batch._replace(size=size)
    if done < span.size:
        yield Batch([], size=span.size - done)
