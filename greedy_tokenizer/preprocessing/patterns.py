"""The regexes in real use that the kernel runs. Any other is left to `tokenizers`.

Tests hold each of them against `tokenizers`. All of them look only a few characters past a word,
and none counts across the end of a run of letters, which is where `safe_cuts` cuts long texts.
"""

# Unicode's White_Space. Python's own idea of it also has \x1c to \x1f.
WHITE_SPACE = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)

_ENDINGS = "'s|'t|'re|'ve|'m|'ll|'d"
_LEAD = r"[^\r\n\p{L}\p{N}]"
_SIGNS = r"[^\s\p{L}\p{N}]"
_BREAKS = r"\s*[\r\n]+|\s+(?!\S)|\s+"
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_NUMBERS = r"\p{N}", r"\p{N}{1,3}"
_CLIP = rf"{_ENDINGS}|[\p{{L}}]+|[\p{{N}}]|{_SIGNS}+"
_DEEPSEEK = (
    r"""[!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+|"""
    rf" ?[\p{{P}}\p{{S}}]+[\r\n]*|{_BREAKS}"
)

GPT2_WORDS = rf"{_ENDINGS}| ?\p{{L}}+| ?\p{{N}}+| ?{_SIGNS}+|\s+(?!\S)|\s+"
# White space goes with the word after it or, at the end, with the last.
SPACED_WORDS = r"\s*\S+(?:\s+\z)?|\s+"

_AS_WRITTEN = [
    GPT2_WORDS,
    SPACED_WORDS,
    # Llama 3, Qwen 2 and Qwen 3.5
    *(rf"(?i:{_ENDINGS})|{_LEAD}?\p{{L}}+|{n}| ?{_SIGNS}+[\r\n]*|{_BREAKS}" for n in _NUMBERS),
    rf"(?i:{_ENDINGS})|{_LEAD}?[\p{{L}}\p{{M}}]+|\p{{N}}| ?[^\s\p{{L}}\p{{M}}\p{{N}}]+[\r\n]*|"
    + _BREAKS,
    # o200k and tekken
    *(
        rf"{_LEAD}?{_UPPER}*{_LOWER}+{ending}|{_LEAD}?{_UPPER}+{_LOWER}*{ending}|{n}|"
        rf" ?{_SIGNS}+[\r\n/]*|{_BREAKS}"
        for ending in ("", f"(?i:{_ENDINGS})?")
        for n in _NUMBERS
    ),
    # tiktoken's r50k and cl100k. Their possessive repeats mean the same as greedy ones.
    rf"'(?:[sdmt]|ll|ve|re)| ?\p{{L}}++| ?\p{{N}}++| ?{_SIGNS}++|\s++\z|\s+(?!\S)|\s",
    rf"'(?i:[sdmt]|ll|ve|re)|{_LEAD}?+\p{{L}}++|\p{{N}}{{1,3}}| ?{_SIGNS}++[\r\n]*+|\s++\z|"
    r"\s*[\r\n]|\s+(?!\S)|\s",
    # DeepSeek's three steps
    *_NUMBERS,
    "[\u4e00-\u9fa5\u3040-\u309f\u30a0-\u30ff]+",
    _DEEPSEEK,
    _CLIP,
    rf"<\|startoftext\|>|<\|endoftext\|>|{_CLIP}",
    # What normalizers replace
    *(r"\s+", " {2,}", r" +\z", r"\A +| +\z", r"\s{2,}|[\n\r\t]", r"[\n\r\t]", r"\n"),
]
# Files have line breaks in a pattern as escapes, or as the characters themselves.
KNOWN_PATTERNS = {
    *_AS_WRITTEN,
    *(pattern.replace(r"\r", "\r").replace(r"\n", "\n") for pattern in _AS_WRITTEN),
}
