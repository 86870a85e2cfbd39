"""Cuts added tokens out of a text, exactly as `tokenizers` does."""

import re
from functools import lru_cache

from tokenizers.pre_tokenizers import Whitespace

from .definition import Added
from .trie_regex import any_of, longest_of

# Unicode's White_Space. Python's own idea of it also has \x1c to \x1f.
WHITE_SPACE = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)
_WHITE_RUN = re.compile(any_of(WHITE_SPACE) + "+")

TEXT = -1
Segment = tuple[int, int, int]  # start, stop, and an added token's id or TEXT


@lru_cache(maxsize=4096)
def _is_word_char(char: str) -> bool:
    # This pre-tokenizer has the same `\w` as the added tokens, which Python's `re` has not.
    return bool(char) and Whitespace().pre_tokenize_str("a" + char)[0][1] == (0, 2)


class Cutter:
    def __init__(self, tokens: dict[str, tuple[int, Added]]) -> None:
        """`tokens` is keyed by the text to look for."""
        self.texts = [text for text in tokens if text]
        self._tokens = {
            text: (token_id, token if token.minds_neighbours else None, token.special)
            for text, (token_id, token) in tokens.items()
        }
        self._pattern = re.compile(longest_of(self.texts))

    def finds(self, text: str) -> bool:
        return bool(self.texts) and self._pattern.search(text) is not None

    def cut(self, text: str, split_special_tokens: bool) -> list[Segment]:
        segments, done = [], 0
        for match in self._pattern.finditer(text) if self.texts else ():
            start, stop = match.span()
            token_id, fussy, special = self._tokens[match[0]]
            if special and split_special_tokens:
                continue
            if fussy:
                neighbours = text[max(start - 1, 0) : start], text[stop : stop + 1]
                if fussy.single_word and any(map(_is_word_char, neighbours)):
                    continue
                if fussy.lstrip:
                    start = done + len(text[done:start].rstrip(WHITE_SPACE))
                if fussy.rstrip and (run := _WHITE_RUN.match(text, stop)):
                    stop = run.end()
            if done < start:
                segments.append((done, start, TEXT))
            if start < stop:
                segments.append((start, stop, token_id))
            done = stop
        if done < len(text):
            segments.append((done, len(text), TEXT))
        return segments
