"""Takes spaces off the ends of offsets, as RoBERTa's post-processor does."""

from collections.abc import Sequence

import numpy as np

from ..backend.model import BackendModel
from ..definition.spelling import SPACE_LETTER
from ..definition.template import Template
from ..matching.lexicon import Ids
from ..preprocessing.patterns import WHITE_SPACE
from ..preprocessing.pipeline import Pipeline
from ..support.lazy import cached_property
from .jobs import Encoded

_TRIMMED = WHITE_SPACE + SPACE_LETTER


def _margins(token: str) -> tuple[int, int]:
    return len(token) - len(token.lstrip(_TRIMMED)), len(token) - len(token.rstrip(_TRIMMED))


class Trimmer:
    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline

    @cached_property
    def _margins_by_id(self) -> Ids:
        """Three rows: a token's leading and trailing spaces, and whether its text may have more."""
        definition = self._pipeline.definition
        names = BackendModel(definition).names  # `tokenizers` counts the spaces in these
        margins = np.array(list(map(_margins, names + definition.tokens[len(names) :])), np.int32)
        margins = np.pad(margins, ((0, 0), (0, 1)))
        for tokens in self._pipeline.added_tokens:
            for text, (token_id, token) in tokens.items():
                written, normalized = _margins(token.content), _margins(text)
                may_grow = token.lstrip or token.rstrip or written != normalized
                leading, trailing = map(min, written, normalized)
                if token.lstrip and not (token.normalized and definition.normalizer):
                    leading = 0  # the token before may have stripped this one's own spaces
                margins[token_id] = leading, trailing, may_grow
        return margins.T.copy()

    def spans(
        self, encoded: Encoded, texts: Sequence[str], template: Template, as_first: slice
    ) -> tuple[Ids, Ids]:
        """The tokens in `as_first` are trimmed as the first token of a row is."""
        firsts, stops, _ = encoded.places
        if not template.trimming:
            return firsts, stops
        margins = self._margins_by_id.take(encoded.ids, axis=1)
        leading, trailing, may_grow = margins
        for at in may_grow.nonzero()[0].tolist():
            text = texts[encoded.starts.searchsorted(at, "right") - 1]
            margins[:2, at] = np.maximum(margins[:2, at], _margins(text[firsts[at] : stops[at]]))
        for step in template.trimming:
            # A prefix space is spared before the first token.
            is_first = firsts == 0
            is_first[as_first] = True
            spared = (leading == 1) & is_first if step["add_prefix_space"] else 0
            firsts = np.minimum(firsts + leading - spared, stops)
            stops = np.where(stops >= trailing, np.maximum(stops - trailing, firsts), stops)
        return firsts, stops
