"""`BatchEncoding.encodings`, made on first use by the tokenizer as it was at the call."""

import json
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from tokenizers import Encoding

from ..encoding.engine import Engine
from .fields import Rows
from .request import Request

# The parts of an `Encoding`'s state, and the field that each is.
_STATE_FIELDS = {
    "ids": "input_ids",
    "type_ids": "token_type_ids",
    "words": "word_ids",
    "offsets": "offset_mapping",
    "special_tokens_mask": "special_tokens_mask",
    "attention_mask": "attention_mask",
}


class _Fields(dict[str, list[Any]]):
    """Each field's rows, listed when they are first looked up."""

    def __init__(self, engine: Engine, request: Request) -> None:
        self.rows = Rows(engine, request, words=True)

    def __missing__(self, field: str) -> list[Any]:
        return self.setdefault(field, self.rows.lists(field))


class LazyEncodings(Sequence[Encoding]):
    # While transformers makes assistant masks, it needs nothing of a row but these.
    only_offsets: list[Any] | None = None

    def __init__(self, engine: Engine, request: tuple[Any, ...], count: int) -> None:
        """`request` may be a plain tuple of the first fields, which is quicker to make."""
        self._engine, self._given, self._count = engine, request, count

    @cached_property
    def _request(self) -> Request:
        return Request(*self._given)

    @cached_property
    def _fields(self) -> _Fields:
        return _Fields(self._engine, self._request)

    @cached_property
    def _with_overflow(self) -> _Fields:
        request = self._request
        if request.overflow or not request.truncation:
            return self._fields
        return _Fields(self._engine, request._replace(overflow=True))

    @cached_property
    def _made(self) -> dict[int, Encoding]:
        return {}

    def word_ids(self, batch_index: int = 0) -> list[int | None]:
        """What `BatchEncoding.word_ids` gives, without making an `Encoding` for it."""
        if batch_index in self._made:  # which its user may have padded
            return list(self._made[batch_index].word_ids)
        return list(self._fields["word_ids"][batch_index])

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: Any) -> Any:
        rows = range(self._count)[index]
        if isinstance(rows, range):
            return [self[row] for row in rows]
        if self.only_offsets is not None:
            return _Offsets(self.only_offsets[rows])
        if rows not in self._made:
            encoding = Encoding()
            encoding.__setstate__(json.dumps(self._state_of(rows)).encode())
            self._made[rows] = encoding
        return self._made[rows]

    def _state_of(self, row: int) -> dict[str, Any]:
        """The first row of an input lists the others as its overflow, asked for or not."""
        samples = self._with_overflow.rows.layout.samples
        sample = self._fields.rows.layout.samples[row] if self._request.overflow else row
        first, stop = samples.searchsorted([sample, sample + 1]).tolist()
        if self._request.overflow and row != first:
            return self._row_state(row)
        return self._row_state(first) | {
            "overflowing": [*map(self._row_state, range(first + 1, stop))]
        }

    def _row_state(self, row: int) -> dict[str, Any]:
        fields, definition = self._with_overflow, self._engine.definition
        state = {part: fields[field][row] for part, field in _STATE_FIELDS.items()}
        names, sequences = definition.tokens, fields["sequence_ids"][row]
        ranges, at = {}, 0
        for text in range(len(self._request.sides)):
            at = sequences.index(text) if text in sequences else at
            ranges[text] = {"start": at, "end": (at := at + sequences.count(text))}
        tokens = [names[i] if i < len(names) else "" for i in state["ids"]]
        return state | {"tokens": tokens, "overflowing": [], "sequence_ranges": ranges}

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (self[:],)


class _Offsets:
    """Answers what assistant masks ask of an `Encoding`."""

    def __init__(self, offsets: list[tuple[int, int]]) -> None:
        self.offsets = offsets

    def char_to_token(self, char_pos: int, sequence_index: int = 0) -> int | None:
        spans = enumerate(self.offsets)
        return next((index for index, (start, stop) in spans if start <= char_pos < stop), None)
