"""Encodes a call's texts, lays the ids out in rows, and gives each field of the answer."""

from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from ..encoding.engine import Engine
from ..encoding.jobs import Encoded
from ..matching.lexicon import Ids, bounds_of
from ..preprocessing.pipeline import NO_NUMBERS
from .layout import CannotLayOutError, Layout
from .python_lists import constant_rows, number_rows, optional_rows, span_rows
from .request import InputTypeError, Request

OWN_TENSORS = "np", "pt"  # transformers makes the other kinds, from lists
_PAIR_TYPES = {list, tuple}


def as_tensors(arrays: dict[str, Any], kind: str) -> dict[str, Any]:
    if kind == "np":
        return arrays
    import torch

    return {field: torch.from_numpy(array) for field, array in arrays.items()}


class Rows:
    """A request's rows. They have offsets and words only if those are asked for here."""

    def __init__(
        self, engine: Engine, request: Request, offsets: bool = False, words: bool = False
    ) -> None:
        self._engine, self._request = engine, request
        sides, cut = request.sides, request.truncation
        self._template = template = engine.target_template if request.is_target else engine.template
        # Too large a stride is an error to `tokenizers`, even without special tokens.
        if not template.is_regular or (cut and cut.room(template.slots(pair=False)) <= cut.stride):
            raise CannotLayOutError
        self._texts = sides[0] if len(sides) == 1 else [*sides[0], *sides[1]]
        if request.is_split_into_words:
            self._encoded, starts = self._encode_words(offsets, words)
        else:
            self._encoded = self._encode(offsets, words)
            starts = self._encoded.starts
            self._words = self._encoded.places[2] if words else NO_NUMBERS
        slots = template.slots(len(sides) == 2, request.add_special_tokens)
        self.layout = Layout(
            engine.toolkit, starts, slots, len(sides), cut, request.padding, request.overflow
        )

    def _encode(self, offsets: bool, words: bool) -> Encoded:
        engine, request, cut = self._engine, self._request, self._request.truncation
        if request.is_batch and not _PAIR_TYPES.isdisjoint(map(type, self._texts)):
            raise CannotLayOutError  # single texts mixed with pairs
        needs_all = offsets or words or request.overflow or len(request.sides) == 2
        if cut and not needs_all and cut.strategy != "only_second" and engine.encoder:
            return engine.encoder.encode_ends(
                self._texts, request.split_special_tokens, cut.max_length, cut.direction
            )
        return engine.encode(self._texts, request.split_special_tokens, offsets, words)

    def _encode_words(self, offsets: bool, words: bool) -> tuple[Encoded, Any]:
        """Each word is encoded as a text of its own. Also gives where each input's ids start."""
        if not all(isinstance(words, list | tuple) for words in self._texts):
            raise InputTypeError("with is_split_into_words=True, a text must be a list of words")
        counts, self._texts = [*map(len, self._texts)], [*chain.from_iterable(self._texts)]
        encoded = self._engine.encode(self._texts, self._request.split_special_tokens, offsets)
        if words:
            numbers = chain.from_iterable(range(1, count + 1) for count in counts)
            self._words = np.fromiter(numbers, np.int32).repeat(
                encoded.starts[1:] - encoded.starts[:-1]
            )
        return encoded, encoded.starts[bounds_of(counts)]

    def _spans(self) -> tuple[Ids, Ids]:
        trimmed = partial(self._engine.trimmer.spans, self._encoded, self._texts, self._template)
        spares_first = any(step["add_prefix_space"] for step in self._template.trimming)
        spans = trimmed(as_first=slice(0))
        heads = trimmed(as_first=slice(None)) if spares_first else (None, None)
        spread = self.layout.spread
        return spread("", spans[0], heads[0]), spread("", spans[1], heads[1])

    def lists(self, field: str) -> list[Any]:
        """Takes the names of a call's fields, and `word_ids` and `sequence_ids`."""
        toolkit, layout = self._engine.toolkit, self.layout
        size = len(self._engine.definition.tokens)
        if field == "input_ids":
            return number_rows(toolkit, layout.spread(field, self._encoded.ids), layout, size)
        if field == "offset_mapping":
            return span_rows(toolkit, *self._spans(), layout)
        if field == "word_ids":
            return optional_rows(toolkit, layout.spread("", self._words), layout)
        if field == "sequence_ids":
            return optional_rows(toolkit, layout.spread(field), layout)
        if (value := layout.constants.get(field)) is not None:
            return constant_rows(value, layout)
        return number_rows(toolkit, layout.spread(field), layout, size)

    def _array(self, field: str) -> Any:
        shape = len(self.layout.lengths), -1
        if field == "offset_mapping":
            return np.stack(self._spans(), axis=1, dtype=np.int64).reshape(*shape, 2)
        values = (self._encoded.ids,) if field == "input_ids" else ()
        return self.layout.spread(field, *values).astype(np.int64).reshape(shape)

    def data(self) -> dict[str, Any]:
        """The fields as the stock class gives them. Tensors that we cannot make stay lists."""
        request, lengths = self._request, self.layout.listed_lengths
        fields = [field for field in request.fields if field != "length"]
        # Tensors never pass through lists, unless the rows are ragged or empty.
        if request.tensors in OWN_TENSORS and min(lengths) == max(lengths) > 0:
            data = as_tensors({field: self._array(field) for field in fields}, request.tensors)
        elif request.is_batch or request.tensors is not None or request.overflow:
            data = {field: self.lists(field) for field in fields}
        else:
            data = {field: self.lists(field)[0] for field in fields}
        if "length" in request.fields:
            data["length"] = list(lengths)
        if request.overflow:
            data["overflow_to_sample_mapping"] = self.layout.samples.tolist()
        return data


def rows_of(engine: Engine, request: Request, offsets: bool = False) -> Rows | None:
    """None where only the stock class can answer."""
    try:
        return Rows(engine, request, offsets)
    except CannotLayOutError:
        return None
