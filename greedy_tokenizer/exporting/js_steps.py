r"""Rewrites the steps of a `tokenizer.json` that transformers.js runs in a way of its own.

Its `Whitespace` takes `\w` for ASCII, for example, but it translates the regex of a `Split` with
care. So `Whitespace` becomes a `Split`. Each function gives None for a step that has no equivalent.
"""

import re
from collections.abc import Iterable

from ..definition.components import Step, byte_level, metaspace, replace_regex, replace_text, split
from ..definition.spelling import ALPHABET, to_byte_level
from ..matching.trie_regex import escape
from ..preprocessing.patterns import GPT2_WORDS

_SAME_NORMALIZERS = {"NFC", "NFD", "NFKC", "NFKD", "Prepend", "StripAccents"}
_SAME_DECODERS = {"BPEDecoder", "ByteFallback", "ByteLevel", "Fuse", "Strip", "WordPiece"}

_PUNCTUATION = r"\p{P}!-/:-@\[-`{-~"
_WORD = r"\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\x{200C}\x{200D}"
_WORDS_OF = {
    "Whitespace": rf"[{_WORD}]+|[^{_WORD}\s]+",
    "WhitespaceSplit": r"\S+",
    "BertPreTokenizer": rf"[^\s{_PUNCTUATION}]+|[{_PUNCTUATION}]",
}
# BERT puts spaces around these characters too. transformers.js misses them, as surrogate pairs.
_RARE_HAN = r"[\x{20000}-\x{2A6DF}\x{2A700}-\x{2B81F}\x{2B920}-\x{2CEAF}\x{2F800}-\x{2FA1F}]"
_NO_FINAL_SIGMA = replace_text("Σ", "σ")  # JavaScript would write ς at the end of a word

_LEADING_COMMENTS = re.compile(r"\A(?:\(\?#[^)]*\))+")
_ESCAPED = re.compile(r"\\[^GK]")
_UNTRANSLATED = re.compile(r"\\[GK]|\(\?(?:[>#]|[a-z-]+\))")  # also atomic groups and bare flags
_PLACEHOLDER = re.compile(r"\$[$&`'\d<]")  # JavaScript fills these in when it replaces


def normalizer_for_js(step: Step) -> list[Step] | None:
    match step["type"]:
        case "Lowercase":
            return [_NO_FINAL_SIGMA, step]
        case "BertNormalizer":
            spacing = replace_regex(f"(?={_RARE_HAN})|(?<={_RARE_HAN})", " ")
            return [
                *([spacing] if step["handle_chinese_chars"] else []),
                *([_NO_FINAL_SIGMA] if step["lowercase"] else []),
                step,
            ]
        case "Strip":
            sides = {"strip_left": r"\A\s+", "strip_right": r"\s+\z"}
            return [replace_regex(pattern, "") for side, pattern in sides.items() if step[side]]
        case "Replace":
            return _replacing(step)
    return [step] if step["type"] in _SAME_NORMALIZERS else None


def pre_tokenizer_for_js(step: Step) -> list[Step] | None:
    match step["type"]:
        case "ByteLevel":
            return [
                *([metaspace(" ")] if step["add_prefix_space"] else []),
                *([split(GPT2_WORDS)] if step.get("use_regex", True) else []),
                byte_level(),
            ]
        case "Metaspace":  # in transformers.js, this step never splits
            mark = escape(step["replacement"])
            return [step, split(f"{mark}[^{mark}]*")] if step.get("split", True) else [step]
        case "Digits":
            return [split(r"\p{N}" if step["individual_digits"] else r"\p{N}+")]
        case "Punctuation":
            return _splitting(split(f"[{_PUNCTUATION}]", step["behavior"]))
        case "Split":
            return _splitting(step)
    words = _WORDS_OF.get(step["type"])
    return [split(words, "Removed") | {"invert": True}] if words else None


def decoder_for_js(step: Step) -> list[Step] | None:
    match step["type"]:
        case "Replace":
            return _replacing(step)
        case "Metaspace" if step["prepend_scheme"] == "never":
            # In transformers.js, this step strips the first space whatever the scheme.
            return [replace_text(step["replacement"], " ")]
        case "Metaspace":
            return [step]
    return [step] if step["type"] in _SAME_DECODERS else None


def with_added_as_bytes(decoder: list[Step], added: Iterable[str]) -> list[Step]:
    """The decoder, with steps that respell added tokens in the byte-level alphabet.

    Inside a `Sequence`, the ByteLevel decoder of transformers.js turns any other letter into NUL.
    """
    at = next((at for at, step in enumerate(decoder) if step["type"] == "ByteLevel"), None)
    if at is None or len(decoder) == 1:
        return decoder
    respellings = [
        replace_regex(rf"\A{escape(text)}\z", to_byte_level(text.encode()))
        for text in added
        if not set(text).issubset(ALPHABET)
    ]
    return [*decoder[:at], *respellings, *decoder[at:]]


def _regex_of(step: Step) -> str | None:
    pattern = step["pattern"]
    if "String" in pattern:
        return escape(pattern["String"])
    regex = _LEADING_COMMENTS.sub("", pattern["Regex"])
    return None if _UNTRANSLATED.search(_ESCAPED.sub("_", regex)) else regex


def _replacing(step: Step) -> list[Step] | None:
    regex = _regex_of(step)
    if regex is None or _PLACEHOLDER.search(step["content"]):
        return None
    return [replace_regex(regex, step["content"])]


def _splitting(step: Step) -> list[Step] | None:
    regex, behavior = _regex_of(step), step["behavior"]
    if regex is None:
        return None
    if behavior == "Isolated":
        return [split(regex)]
    if behavior == "Contiguous" and not step["invert"]:
        return [split(f"(?:{regex})+")]
    # JavaScript's `split` would keep what groups capture.
    captures = re.search(r"\((?!\?)", _ESCAPED.sub("_", regex))
    if behavior == "Removed" and (step["invert"] or not captures):
        return [split(regex, behavior) | {"invert": step["invert"]}]
    return None
