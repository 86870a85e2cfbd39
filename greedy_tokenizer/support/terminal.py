"""Printing users' text so that it stays text, and progress bars."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress
from rich.console import Console


def visible(text: str) -> str:
    """With escapes for the characters that a terminal would obey or hide."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else _escape(char) for char in text)


def _escape(char: str) -> str:
    if "\udc80" <= char <= "\udcff":  # how Python holds a byte that is no UTF-8
        return rf"\x{ord(char) - 0xDC00:02x}"
    return rf"\u{ord(char):04x}" if "\x80" <= char <= "\xff" else ascii(char)[1:-1]


def readable(token: bytes) -> str:
    r"""A token on one line, unlike any other token: `да`, `\n`, `\\`, or a stray byte, `\xd0`."""
    return visible(token.decode(errors="surrogateescape").replace("\\", "\\\\"))


def quoted(token: bytes) -> str:
    """For tokens that stand side by side."""
    return '"' + readable(token).replace('"', '\\"') + '"'


def one_line(message: object) -> str:
    lines = (line.strip() for line in str(message).splitlines())
    return visible(" ".join(filter(None, lines))) or type(message).__name__


def note(message: str) -> None:
    print(one_line(message), file=sys.stderr)


def write_exactly(text: str) -> None:
    """To standard output as UTF-8, whatever the locale, and with line ends as they are."""
    data = memoryview(text.encode())
    while data:  # an unbuffered stream (`python -u`) may take only a part
        data = data[sys.stdout.buffer.write(data) :]
    sys.stdout.buffer.flush()


@contextmanager
def byte_progress(title: str, total: int | None, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Gives a function that advances a bar on standard error, if that is a terminal."""
    columns = (*progress.Progress.get_default_columns(), progress.TransferSpeedColumn())
    hidden = not sys.stderr.isatty()
    with progress.Progress(
        *columns, console=Console(stderr=True), disable=hidden, redirect_stdout=False
    ) as bar:
        task = bar.add_task(title, total=total, completed=done)
        yield lambda size: bar.advance(task, size)
