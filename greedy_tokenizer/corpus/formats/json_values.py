"""JSON in any layout: one array of documents, or objects one after another."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

from . import base
from .base import BadRow, Content, Format, LineError, Reading, Span, batched, column_index
from .pieces import before_last_character, pieces

# Objects come as tuples of pairs, so that a repeated key shows. `int` refuses very long numbers.
_DECODER = json.JSONDecoder(object_pairs_hook=tuple, parse_int=float)
_NOT_SPACE = re.compile(r"[^ \t\r\n\ufeff]")  # joining files leaves BOMs between their objects
_LONGEST_WORD = len(r"\ud83d\ude00")  # an error this near the end may be for want of more text


class JsonText:
    """Takes values from text that comes in parts, holding only the part that it is in."""

    def __init__(self, parts: Iterable[str]) -> None:
        self._parts, self._text, self._at = iter(parts), "", 0
        self._line, self._counted = 1, 0  # the line's number at that position of the text

    def line_number(self) -> int:
        self._line += self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def objects(self) -> Iterator[Any]:
        while first := self.peek():
            if first != "{":
                raise ValueError("expected a JSON object")
            yield self._value()

    def array_items(self) -> Iterator[Any]:
        self._take("[")
        while self.peek() != "]":
            yield self._value()
            if self.peek() != "]":
                self._take(",")
        self._take("]")
        if self.peek():
            raise ValueError("expected one JSON array, or objects, but more follows the array")

    def peek(self) -> str:
        """Goes on to the next character that is not white space. Gives "" at the end."""
        while not (found := _NOT_SPACE.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._read_more():
                return ""
        self._at = found.start()
        return found[0]

    def _take(self, mark: str) -> None:
        if self.peek() != mark:
            raise ValueError(f"broken JSON: expected {mark!r}, or the file is cut short")
        self._at += 1

    def _value(self) -> Any:
        while True:
            try:
                value, self._at = _DECODER.raw_decode(self._text, self._at)
                return value
            except RecursionError:
                raise ValueError("broken JSON: nested too deeply") from None
            except json.JSONDecodeError as error:
                is_near_end = error.pos + _LONGEST_WORD >= len(self._text)
                ahead = error.pos - self._at
                if not ((is_near_end or "Unterminated" in error.msg) and self._read_more()):
                    self._at += ahead
                    raise ValueError(f"broken JSON: {error.msg.removesuffix(' at')}") from None

    def _read_more(self) -> bool:
        """At least doubles what is held, so that a long value is not parsed too often."""
        held, more, size = self._text[self._at :], [], 0
        if len(held) > base.MAX_DOCUMENT:
            raise ValueError(base.TOO_LARGE)
        for part in self._parts:
            more.append(part)
            if (size := size + len(part)) > len(held):
                break
        if size:
            self.line_number()
            self._text, self._at, self._counted = "".join([held, *more]), 0, 0
        return size > 0


def text_of(value: Any, column: str) -> bytes:
    if isinstance(value, tuple):
        value = value[column_index([key for key, _ in value], column, "field")][1]
    elif not isinstance(value, str):
        raise ValueError("expected a JSON object or a string")
    if not isinstance(value, str):
        problem = "is null" if value is None else "is not a string"
        raise ValueError(f"the field {column!r} {problem}")
    try:
        return value.encode()
    except UnicodeEncodeError as error:
        raise ValueError(
            f"the field {column!r} has a lone surrogate, U+{ord(value[error.start]):04X}, "
            "so it is not valid Unicode"
        ) from None


def _read(span: Span, content: BinaryIO, reading: Reading) -> Content:
    parts = pieces(span, content, before_last_character)
    text = JsonText(piece.decoded(span.path) for piece in parts)

    def row_of(value: Any) -> bytes | BadRow:
        try:
            return text_of(value, reading.column)
        except ValueError as error:
            return BadRow(str(error), text.line_number())

    try:
        yield from batched(
            map(row_of, text.array_items() if text.peek() == "[" else text.objects())
        )
    except ValueError as error:  # broken syntax, after which no next row can be found
        raise LineError(text.line_number(), error) from None


JSON = Format("json", (".json",), _read)
