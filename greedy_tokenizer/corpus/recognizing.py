"""Tells a file's format from its name and its first bytes, so that no syntax is taken for text."""

import re
from codecs import BOM_UTF8
from pathlib import Path

from .formats import FORMATS, JSON, JSON_LINES, LINES, TEXT
from .formats.base import Format
from .formats.compression import COMPRESSED_ENDINGS, COMPRESSED_START
from .formats.delimited import DELIMITERS

HEAD_BYTES = 1 << 12

_PART_NUMBER = re.compile(r"[-_.]\d+-of-\d+$")
_UNPACK = "Unpack it and name the folder, with --format if its files' names do not tell."
_UNREADABLE = {
    rb"(?s).{257}ustar[ \0]{1,2}[0\0]": f"it is a tar archive. {_UNPACK}",
    rb"PK\x03\x04|7z\xbc\xaf|Rar!\x1a": "it is an archive or an office document. Unpack it, or "
    "save it as text or CSV. No --format reads it.",
    rb"%PDF-\d": "it is a PDF. Extract its text. No --format reads it.",
    rb"version https://git-lfs": "it is only a Git LFS pointer. Run `git lfs pull`.",
}
_JSON_START = re.compile(rb'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:|\s*\[\s*"([^"\\\n]|\\.)*"\s*,\s*"')
_CONTROLS = bytes({*range(32)} - {*b"\t\n\f\r\x1b"})


def format_called(name: str) -> Format:
    for format in FORMATS:
        if name.lower() == format.name or f".{name.lower()}" in format.endings:
            return format
    names = ", ".join(format.name for format in FORMATS)
    raise ValueError(f"there is no --format {name}, only {names}")


def format_by_ending(path: Path) -> Format | None:
    """Also of names such as `train.jsonl.gz-00000-of-00002`."""
    name = _PART_NUMBER.sub("", path.name.lower())
    if name.endswith(COMPRESSED_ENDINGS):
        name = _PART_NUMBER.sub("", name.rpartition(".")[0])
    return next((format for format in FORMATS if name.endswith(format.endings)), None)


def check_compression(path: Path, head: bytes, was_unpacked: bool) -> None:
    """Compressed bytes must not get to a reader, which could skip them as bad rows."""
    if was_unpacked and re.match(COMPRESSED_START, head):
        raise ValueError("it is compressed twice. Unpack it once.")
    if was_unpacked or not _PART_NUMBER.sub("", path.name.lower()).endswith(COMPRESSED_ENDINGS):
        return
    # Browsers unpack a download and keep its name, so text under such a name is fine.
    if len(head) < 10 or len(head.translate(None, _CONTROLS)) < 0.98 * len(head):
        raise ValueError("it is named as compressed, but its start is damaged or missing")


def recognize(path: Path, head: bytes, column: str, lines: bool, asked: Format | None) -> Format:
    """`head` is the start of the file's content, and `asked` is what --format says."""
    for signature, problem in _UNREADABLE.items():
        if re.match(signature, head):
            raise ValueError(problem)
    signed = next((format for format in FORMATS if head.startswith(format.signatures)), None)
    format = signed or asked or format_by_ending(path) or TEXT
    if format is TEXT and lines:
        format = LINES
    if format.signatures or asked in (TEXT, LINES):
        return format
    is_plain = format in (TEXT, LINES)
    if _is_binary(head if is_plain else head[:4]):  # JSON and CSV may hold any bytes later
        raise ValueError(
            "it is full of zero bytes, like UTF-16 or a binary file. Save the text as UTF-8, "
            "or pass --format text if those bytes are meant."
        )
    head = head.removeprefix(BOM_UTF8).lstrip()
    if format in (JSON, JSON_LINES):  # their endings are often mixed up
        return JSON_LINES if _begins_as_json_lines(head, format) else JSON
    if is_plain and (likely := _syntax_in(head, column)):
        raise ValueError(
            f"it looks like {likely.upper()}, but its name does not say so. "
            f"Pass --format {likely}, or --format text to take it as it is."
        )
    if format is LINES and b"\r" in head.rstrip() and b"\n" not in head:
        raise ValueError(
            "its lines end in CR alone. Save it with LF or CRLF, or pass --format text if CR is "
            "part of a line."
        )
    return format


def _is_binary(start: bytes) -> bool:
    """Text may have a stray zero byte, so many control characters are needed too."""
    return b"\0" in start and len(start.translate(None, _CONTROLS)) < 0.98 * len(start)


def _begins_as_json_lines(head: bytes, by_name: Format) -> bool:
    """The first line may be a bad row. It may not open an array, or an object of several lines."""
    line, line_end, rest = head.partition(b"\n")
    if not line.startswith(b"{"):
        return by_name is JSON_LINES and not line.startswith(b"[")
    return not line_end or line.rstrip().endswith(b"}") or rest.lstrip(b"\r\n").startswith(b"{")


def _syntax_in(head: bytes, column: str) -> str | None:
    if _JSON_START.match(head):
        return "json"
    # A comma with a space after it is taken for prose, and not for a delimiter.
    line = head.partition(b"\n")[0].decode(errors="replace").rstrip().lower()
    names = [name.strip('"') for name in re.split(f"[{DELIMITERS}](?! )", line)]
    if len(names) > 1 and column.lower() in names:
        return "tsv" if "\t" in line else "csv"
    return None
