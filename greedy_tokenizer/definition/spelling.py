"""The two ways to write a token's bytes as a string."""

import codecs
import re
from collections.abc import Collection, Iterable
from typing import Literal

Spelling = Literal["text", "byte-level"]

_VISIBLE = {*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)}
_INVISIBLE = [byte for byte in range(256) if byte not in _VISIBLE]
# GPT-2's alphabet: visible bytes stand for themselves, and the others count up from U+0100.
ALPHABET = "".join(chr(b if b in _VISIBLE else 256 + _INVISIBLE.index(b)) for b in range(256))
SPACE_LETTER = ALPHABET[0x20]
SENTENCEPIECE_SPACE = "▁"
# Put before a token's name when an added token or a role needs that name for other text. Unicode
# keeps this character for programs' own use.
NAME_MARK = "\ufdd3"
UTF8_BYTES = [bytes([byte]) for byte in (*range(0xC0), *range(0xC2, 0xF5))]  # those that UTF-8 uses
_BYTE_OF_LETTER = {ord(letter): byte for byte, letter in enumerate(ALPHABET)}
_IN_BRACKETS = re.compile(r"[<\[].*\w.*[>\]]")
_BYTE_TOKEN = re.compile("<0x[0-9A-Fa-f]{2}>")


def is_byte_token(token: str) -> bool:
    return len(token) == 6 and _BYTE_TOKEN.fullmatch(token) is not None


def looks_like_marker(text: str) -> bool:
    """As `</s>` and `[PAD]` do, which are no part of ordinary text."""
    return _IN_BRACKETS.fullmatch(text) is not None and not is_byte_token(text)


def byte_token(byte: int) -> str:
    return f"<0x{byte:02X}>"


def to_byte_level(data: bytes) -> str:
    return data.decode("latin-1").translate(ALPHABET)


def from_byte_level(token: str) -> bytes:
    try:
        return codecs.charmap_encode(token, "strict", _BYTE_OF_LETTER)[0]
    except UnicodeEncodeError:
        # Real files list some tokens as plain text, and the stock decoder reads them so.
        return token.encode()


def detect_spelling(tokens: Iterable[str], added: Collection[str] = ()) -> Spelling:
    """Byte-level vocabularies write white space as `Ġ` and `Ċ`, and little outside the alphabet."""
    ordinary = set(tokens).difference(added)
    if " " not in ordinary and ordinary.issuperset(ALPHABET):
        return "byte-level"
    letters = set("".join(ordinary))
    spells_white_space = SPACE_LETTER in letters or ALPHABET[0x0A] in letters
    return "byte-level" if spells_white_space and letters.issubset(ALPHABET) else "text"
