"""Cuts added tokens out of a text, exactly as `tokenizers` does."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate

from tokenizers.pre_tokenizers import Whitespace

from ..matching.trie_regex import any_of, longest_of
from ..spec.definition import Added
from .pieces import MARKERS

# Unicode's White_Space. Python's own idea of it also has \x1c to \x1f.
WHITE_SPACE = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)
_WHITE_RUN = re.compile(any_of(WHITE_SPACE) + "+")

# The pieces of text, the ids of the tokens between them, and each token's start and stop.
Cut = tuple[list[str], list[int], Iterable[int]]


@lru_cache(maxsize=4096)
def _is_word_char(char: str) -> bool:
    # This pre-tokenizer has the same `\w` as the added tokens, which Python's `re` has not.
    return char not in MARKERS and Whitespace().pre_tokenize_str("a" + char)[0][1] == (0, 2)


class Cutter:
    def __init__(self, tokens: dict[str, tuple[int, Added]]) -> None:
        """`tokens` is keyed by the text to look for."""
        self.texts = [text for text in tokens if text]
        self._ids = {text: token_id for text, (token_id, _) in tokens.items()}
        self._tokens = {text: token for text, (_, token) in tokens.items()}
        self._fussy = {text for text, token in self._tokens.items() if token.minds_neighbours}
        self._pattern = re.compile(f"({longest_of(self.texts)})")

    def finds(self, text: str) -> bool:
        return bool(self.texts) and self._pattern.search(text) is not None

    def cut(self, text: str, split_special_tokens: bool) -> Cut:
        parts = self._pattern.split(text) if self.texts else [text]
        found = parts[1::2]
        if found and (split_special_tokens or not self._fussy.isdisjoint(found)):
            return self._cut_one_by_one(text, split_special_tokens)
        return parts[::2], list(map(self._ids.__getitem__, found)), accumulate(map(len, parts[:-1]))

    def _cut_one_by_one(self, text: str, split_special_tokens: bool) -> Cut:
        pieces, ids, bounds, done = [], [], [], 0
        for match in self._pattern.finditer(text):
            (start, stop), token = match.span(), self._tokens[match[0]]
            if token.special and split_special_tokens:
                continue
            if token.single_word and any(
                map(_is_word_char, (text[start - 1 : start], text[stop : stop + 1]))
            ):
                continue
            if token.lstrip:
                start = done + len(text[done:start].rstrip(WHITE_SPACE))
            if token.rstrip and (run := _WHITE_RUN.match(text, stop)):
                stop = run.end()
            if start < stop:  # an earlier token may have stripped all of this one
                pieces.append(text[done:start])
                ids.append(self._ids[match[0]])
                bounds += [start, stop]
            done = stop
        return [*pieces, text[done:]], ids, bounds
