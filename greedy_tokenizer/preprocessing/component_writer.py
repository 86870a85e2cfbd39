"""Writes the stream with the normalizers and pre-tokenizers of `tokenizers`.

This serves the slow class, and pipelines that the kernel cannot run. To get at the words, it builds
a tokenizer whose model has no tokens: each word then comes back whole, as one unknown token.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any

import numpy as np
from tokenizers import Encoding, Tokenizer

from ..definition.components import stock_tokenizer
from ..definition.spelling import from_byte_level
from ..matching.lexicon import ADDED, BOUNDARY, END, MARK, TAIL_BYTES, Ids, Positions, bounds_of
from ..matching.toolkit import Toolkit
from .pipeline import Pipeline, Stream, Writer

_KNOWS_NOTHING = {"type": "Unigram", "vocab": [["\ufdd0word", 0]], "unk_id": 0}


@contextmanager
def without_panics() -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        if type(error).__name__ == "PanicException":  # which `except Exception` would miss
            raise ValueError(str(error)) from None
        raise


def writer_for(pipeline: Pipeline, toolkit: Toolkit) -> Writer:
    is_compiled = toolkit.text_pass and pipeline.is_known
    return toolkit.text_pass(pipeline) if is_compiled else ComponentWriter(pipeline)


class ComponentWriter:
    def __init__(self, pipeline: Pipeline) -> None:
        self._definition, self._has_words = pipeline.definition, pipeline.has_words
        self._added = [entry for tokens in pipeline.added_tokens for entry in tokens.values()]
        self._splitters: dict[bool, Tokenizer] = {}
        self._in_bytes = self._definition.vocabulary.needs_byte_backend

    def _words(self, text: str, split_special_tokens: bool) -> Encoding:
        """Words have id 0, and the added tokens follow in the order of `_added`."""
        if split_special_tokens not in self._splitters:
            definition = self._definition
            splitter = stock_tokenizer(
                _KNOWS_NOTHING,
                normalizer=definition.normalizer,
                pre_tokenizer=definition.pre_tokenizer,
            )
            splitter.add_tokens([token.as_stock() for _, token in self._added])
            splitter.encode_special_tokens = split_special_tokens
            self._splitters[split_special_tokens] = splitter
        with without_panics():
            return self._splitters[split_special_tokens].encode(text)

    def write(self, joined: Any, split_special_tokens: bool, origins: bool) -> Stream:
        assert not origins, "the stock components tell only where whole words come from"
        parts, added = [], []
        for text in bytes(joined).split(END)[:-2]:
            words = self._words(str(text, "utf-8"), split_special_tokens)
            for number, word in zip(words.ids, words.tokens, strict=True):
                if number:
                    added += [self._added[number - 1][0], 0, 0]
                parts.append(ADDED if number else self._marked(word))
            parts.append(END)
        return Stream(
            b"".join([*parts, END]), np.array(added, np.int32), has_boundaries=self._has_words
        )

    def write_for_ids(self, joined: Any, split_special_tokens: bool) -> Stream:
        return self.write(joined, split_special_tokens, False)

    def _marked(self, word: str) -> bytes:
        rule = self._definition.vocabulary.words
        data = from_byte_level(word) if self._in_bytes else word.encode()
        if rule.kind == "suffix":
            last = len(data if self._in_bytes else data.rstrip(TAIL_BYTES)) - 1
            return BOUNDARY + data[:last] + MARK + data[last:]
        if rule.kind == "none":
            return BOUNDARY + data if self._has_words else data
        return BOUNDARY + (data if len(word) <= rule.max_chars else MARK)

    def word_starts(
        self, texts: Sequence[str], split_special_tokens: bool
    ) -> tuple[Ids, Positions]:
        rows = [[start for start, _ in self._words(t, split_special_tokens).offsets] for t in texts]
        return np.fromiter(chain.from_iterable(rows), np.int32), bounds_of(map(len, rows))
