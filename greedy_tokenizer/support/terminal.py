"""Printing users' text so that it stays text."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress
from rich.console import Console


def visible(text: str) -> str:
    """With escapes for the characters that a terminal would obey or hide."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def one_line(message: object) -> str:
    lines = (line.strip() for line in str(message).splitlines())
    return visible(" ".join(filter(None, lines))) or type(message).__name__


def note(message: str) -> None:
    print(one_line(message), file=sys.stderr)


@contextmanager
def byte_progress(title: str, total: int, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Gives a function that advances a bar on standard error, if that is a terminal."""
    columns = (*progress.Progress.get_default_columns(), progress.TransferSpeedColumn())
    hidden = not sys.stderr.isatty()
    with progress.Progress(*columns, console=Console(stderr=True), disable=hidden) as bar:
        task = bar.add_task(title, total=total, completed=done)
        yield lambda size: bar.advance(task, size)
