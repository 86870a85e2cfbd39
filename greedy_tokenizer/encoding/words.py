"""Gives tokens the words of the source, where matching has run across them.

    text      i  t  '  s     o  k        words start at 0, 2 and 4
    tokens    [it's ]        [ok]        and are in the words 1 and 3

A token belongs to the word of its first character that is not white space, or else of its first.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..definition.components import split
from ..definition.definition import Definition
from ..matching.lexicon import Ids, Positions, bounds_of
from ..matching.toolkit import Toolkit
from ..preprocessing.char_classes import codes_of
from ..preprocessing.component_writer import writer_for
from ..preprocessing.patterns import SPACED_WORDS, WHITE_SPACE
from ..preprocessing.pipeline import Pipeline
from .jobs import Encoded

_WHITE_CODES = np.bincount(codes_of(WHITE_SPACE)).astype(np.uint8)


def _assign_words(
    starts: Positions,
    firsts: Ids,
    stops: Ids,
    chars: Positions,
    codes: Ids,
    white: Ids,
    word_bounds: Positions,
    word_starts: Ids,
    words: Ids,
) -> None:
    """A loop for `Toolkit.loop`. Text `i` has the code points `codes[chars[i]:chars[i + 1]]`."""
    for text in range(len(starts) - 1):
        word, own = word_bounds[text], codes[chars[text] :]
        for token in range(starts[text], starts[text + 1]):
            at = firsts[token]
            while at < stops[token] and own[at] < len(white) and white[own[at]]:
                at += 1
            at = at if at < stops[token] else firsts[token]
            while word + 1 < word_bounds[text + 1] and word_starts[word + 1] <= at:
                word += 1
            words[token] = word - word_bounds[text] + 1


class SourceWords:
    def __init__(self, matching: Pipeline, toolkit: Toolkit) -> None:
        definition, self._toolkit = matching.definition, toolkit
        pipeline = Pipeline(replace(definition, pre_tokenizer=_word_steps(matching, definition)))
        # If matching stays inside these same words, the encoder has already numbered them.
        self.are_matched_in = pipeline.has_words and pipeline.splitters == matching.splitters
        self.are_matched_in &= pipeline.is_known and matching.is_known
        self._writer = writer_for(pipeline, toolkit)

    def assign(self, encoded: Encoded, texts: Sequence[str], split_special_tokens: bool) -> None:
        word_starts, bounds = self._writer.word_starts(texts, split_special_tokens)
        chars, codes = bounds_of(map(len, texts)), codes_of("".join(texts))
        firsts, stops, words = encoded.places
        self._toolkit.loop(_assign_words)(
            encoded.starts, firsts, stops, chars, codes, _WHITE_CODES, bounds, word_starts, words
        )


def _word_steps(matching: Pipeline, definition: Definition) -> list[dict[str, object]]:
    if definition.source_words is not None:
        return definition.source_words
    # With no source to follow, words are those of its own pre-tokenizer, or else end at spaces.
    return definition.pre_tokenizer if matching.has_words else [split(SPACED_WORDS)]
