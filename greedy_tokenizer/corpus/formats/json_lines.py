"""JSON Lines: each line is an object with a document. `rows` explains parser and scanner.

The scanner checks the syntax of the whole line, so it accepts no line that the parser would refuse.
Its helpers give the position after what they have read, or `_UNSURE`.
"""

from functools import partial
from typing import BinaryIO

import numpy as np

from ...kernel.compiling import Array, compiled, inlined, uint64
from .base import Content, Format, Reading, Span
from .json_values import JsonText, text_of
from .pieces import divide_by_size
from .rows import CR, LF, QUOTE, SPACE, TAB, Lines, byte, copy_until, holds, read_rows

_UNSURE = -1
_BACKSLASH, _COLON, _COMMA, _PLUS, _MINUS, _POINT, _ZERO, _NINE, _E, _U = b"\\:,+-.09eu"
_OPEN_ARRAY, _CLOSE_ARRAY, _OPEN_OBJECT, _CLOSE_OBJECT = b"[]{}"
_TRUE, _FALSE, _NULL = (np.array([*word], np.uint8) for word in (b"true", b"false", b"null"))
_HIGH_SURROGATES, _LOW_SURROGATES = 0xD800 >> 10, 0xDC00 >> 10
_ESCAPED = np.zeros(256, np.uint8)  # by the byte after a backslash
_ESCAPED[[*b'"\\/bfnrt']] = [*b'"\\/\b\f\n\r\t']
_HEX_DIGITS = np.full(256, -1, np.int8)
_HEX_DIGITS[[*b"0123456789abcdefABCDEF"]] = [*range(16), *range(10, 16)]


def _parse(column: str, lines: Lines) -> list[bytes]:
    return [text_of(value, column) for value in JsonText([next(lines).strip().decode()]).objects()]


@inlined
def _after_space(data: Array, at: int) -> int:
    while byte(data, at) == SPACE or byte(data, at) == CR or byte(data, at) == TAB:
        at += 1
    return at


@inlined
def _after_digits(data: Array, at: int) -> int:
    first = at
    while _ZERO <= byte(data, at) <= _NINE:
        at += 1
    return at if at > first else _UNSURE


@inlined
def _after_number_or_word(data: Array, at: int) -> int:
    if holds(data, at, _TRUE) or holds(data, at, _NULL):
        return at + 4
    if holds(data, at, _FALSE):
        return at + 5
    at += byte(data, at) == _MINUS
    at = at + 1 if byte(data, at) == _ZERO else _after_digits(data, at)
    if at != _UNSURE and byte(data, at) == _POINT:
        at = _after_digits(data, at + 1)
    if at != _UNSURE and byte(data, at) | 0x20 == _E:
        has_sign = byte(data, at + 1) == _PLUS or byte(data, at + 1) == _MINUS
        at = _after_digits(data, at + 1 + has_sign)
    return at


@inlined
def _code_unit(data: Array, at: int) -> int:
    r"""The number in an escape such as `\u00e9`. Negative if there is no such escape."""
    unit = 0 if byte(data, at) == _BACKSLASH and byte(data, at + 1) == _U else -1
    for place in range(2, 6):
        unit = unit << 4 | _HEX_DIGITS[data[uint64(at + place)]]
    return unit


@inlined
def _write_utf8(code: int, out: Array, end: int) -> int:
    tail = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)  # bytes after the first
    out[uint64(end)] = 0xFF80 >> tail | code >> 6 * tail if tail else code
    for place in range(1, 4):
        out[uint64(end + place)] = 0x80 | code >> 6 * max(tail - place, 0) & 0x3F
    return end + 1 + tail


@inlined
def _copy_escape(data: Array, at: int, out: Array, end: int) -> tuple[int, int]:
    """From its backslash at `at`. Also gives the new `end`."""
    escaped = byte(_ESCAPED, byte(data, at + 1))
    if escaped:
        out[uint64(end)] = escaped
        return at + 2, end + 1
    code = _code_unit(data, at)
    if code >= 0 and code >> 10 != _HIGH_SURROGATES and code >> 10 != _LOW_SURROGATES:
        return at + 6, _write_utf8(code, out, end)
    low = _code_unit(data, at + 6)
    if code >> 10 == _HIGH_SURROGATES and low >> 10 == _LOW_SURROGATES:
        return at + 12, _write_utf8(0x10000 + ((code & 0x3FF) << 10 | low & 0x3FF), out, end)
    return _UNSURE, end


@inlined
def _copy_string(data: Array, at: int, out: Array, end: int) -> tuple[int, int]:
    """From its opening quote at `at`, with escapes resolved. Also gives the new `end`."""
    at += 1
    while at != _UNSURE and byte(data, at) != QUOTE:
        if byte(data, at) == _BACKSLASH:
            at, end = _copy_escape(data, at, out, end)
        elif byte(data, at) < SPACE:
            at = _UNSURE
        else:
            at, end = copy_until(data, at, out, end, QUOTE, _BACKSLASH, 0xE0)
    return at + (at != _UNSURE), end


@inlined
def _copy_field(data: Array, at: int, key: Array, out: Array, end: int) -> tuple[int, int]:
    """Reads the object at `at`, and appends its field `key`. Also gives the new `end`.

    Other strings are copied behind `end` as well, and are overwritten later.
    """
    nesting = 1  # after this 1, a bit for each open bracket: 1 for an object, 0 for an array
    texts = 0
    while True:
        is_text = False
        if nesting > 1 and nesting & 1:
            if byte(data, at) != QUOTE:
                break
            at, stop = _copy_string(data, at, out, end)
            if at == _UNSURE:
                break
            at = _after_space(data, at)
            if byte(data, at) != _COLON:
                break
            is_text = nesting == 0b11 and stop - end == len(key) and holds(out, end, key)
            at = _after_space(data, at + 1)

        first = byte(data, at)
        if first == QUOTE:
            at, stop = _copy_string(data, at, out, end)
            if is_text:
                end, texts = stop, texts + 1
        elif is_text or nesting >> 60:
            break
        elif first in (_OPEN_OBJECT, _OPEN_ARRAY):
            nesting, at = nesting << 1 | (first == _OPEN_OBJECT), _after_space(data, at + 1)
            if byte(data, at) != _CLOSE_OBJECT and byte(data, at) != _CLOSE_ARRAY:
                continue
        else:
            at = _after_number_or_word(data, at)
        if at == _UNSURE:
            break

        at = _after_space(data, at)
        while byte(data, at) == (_CLOSE_OBJECT if nesting & 1 else _CLOSE_ARRAY):
            nesting, at = nesting >> 1, _after_space(data, at + 1)
            if nesting == 1:
                return at if texts == 1 else _UNSURE, end
        if byte(data, at) != _COMMA:
            break
        at = _after_space(data, at + 1)
    return _UNSURE, end


@compiled
def _scan(
    key: Array, data: Array, at: int, stop: int, out: Array, offsets: Array, count: int
) -> tuple[int, int, int]:
    end, passed = offsets[count], 0
    while at < stop and count + 1 < len(offsets):
        line_end = _after_space(data, at)
        is_object = byte(data, line_end) == _OPEN_OBJECT
        if is_object:
            line_end, end = _copy_field(data, line_end, key, out, end)
        if line_end == _UNSURE or byte(data, line_end) != LF:
            break
        at, count, passed = line_end + 1, count + is_object, passed + 1
        offsets[uint64(count)] = end
    return at, count, passed


def _read(span: Span, content: BinaryIO, reading: Reading) -> Content:
    key = np.frombuffer(reading.column.encode(), np.uint8)
    return read_rows(Lines(span, content), partial(_scan, key), partial(_parse, reading.column))


JSON_LINES = Format("jsonl", (".jsonl", ".ndjson", ".jl", ".jsonlines"), _read, divide_by_size)
