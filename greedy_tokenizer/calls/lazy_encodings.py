"""`BatchEncoding.encodings`, made on first use by the tokenizer as it was at the call."""

import json
from collections.abc import Sequence
from typing import Any

from tokenizers import Encoding

from ..encoding.engine import Engine
from .request import Request
from .rows import Rows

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

    def __init__(self, rows: Rows) -> None:
        self.rows = rows

    def __missing__(self, field: str) -> list[Any]:
        return self.setdefault(field, self.rows.lists(field))


class LazyEncodings(Sequence[Encoding]):
    # While transformers makes assistant masks, it needs nothing of a row but these.
    only_offsets: list[Any] | None = None

    def __init__(self, engine: Engine, request: tuple[Any, ...], count: int) -> None:
        """`request` may be a plain tuple of a `Request`'s first fields, which is quicker."""
        self._engine, self._given, self._count = engine, request, count
        self._known: dict[Any, Any] = {}  # caches `_fields` by its arguments, and rows by number

    def _fields(
        self, offsets: bool = False, words: bool = False, overflow: bool = False
    ) -> _Fields:
        """Offsets, words and overflow each cost time, so they are computed only on request."""
        if (key := (offsets, words, overflow)) not in self._known:
            request = Request(*self._given)
            request = request._replace(overflow=True) if overflow else request
            self._known[key] = _Fields(Rows(self._engine, request, offsets, words))
        return self._known[key]

    # The three commonest methods of `BatchEncoding`, without making an `Encoding` for them.
    def word_ids(self, batch_index: int = 0) -> list[int | None]:
        return list(self._fields(words=True)["word_ids"][batch_index])

    def sequence_ids(self, batch_index: int = 0) -> list[int | None]:
        return list(self._fields()["sequence_ids"][batch_index])

    def tokens(self, batch_index: int = 0) -> list[str]:
        return self._names(self._fields()["input_ids"][batch_index])

    def _names(self, ids: list[int]) -> list[str]:
        names = self._engine.definition.tokens
        return [names[i] if i < len(names) else "" for i in ids]  # a template can name any id

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: Any) -> Any:
        rows = range(self._count)[index]
        if isinstance(rows, range):
            return [self[row] for row in rows]
        if self.only_offsets is not None:
            return _Offsets(self.only_offsets[rows])
        if rows not in self._known:
            encoding = Encoding()
            encoding.__setstate__(json.dumps(self._state_of(rows)).encode())
            self._known[rows] = encoding
        return self._known[rows]

    def _state_of(self, row: int) -> dict[str, Any]:
        """As in `tokenizers`, an input's first row always lists its other rows as overflow."""
        request = Request(*self._given)
        fields = self._fields(True, True, overflow=request.truncation is not None)
        samples = fields.rows.layout.samples
        sample = samples[row] if request.overflow else row
        first, stop = samples.searchsorted([sample, sample + 1]).tolist()
        own = row if request.overflow else first
        others = range(first + 1, stop) if own == first else ()
        state, *overflow = (
            self._row_state(fields, at, len(request.sides)) for at in (own, *others)
        )
        return state | {"overflowing": overflow}

    def _row_state(self, fields: _Fields, row: int, texts: int) -> dict[str, Any]:
        state = {part: fields[field][row] for part, field in _STATE_FIELDS.items()}
        sequences, ranges, at = fields["sequence_ids"][row], {}, 0
        for text in range(texts):
            at = sequences.index(text) if text in sequences else at
            ranges[text] = {"start": at, "end": (at := at + sequences.count(text))}
        return state | {
            "tokens": self._names(state["ids"]),
            "overflowing": [],
            "sequence_ranges": ranges,
        }

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (self[:],)


class _Offsets:
    """Answers what assistant masks ask of an `Encoding`."""

    def __init__(self, offsets: list[tuple[int, int]]) -> None:
        self.offsets = offsets

    def char_to_token(self, char_pos: int, sequence_index: int = 0) -> int | None:
        spans = enumerate(self.offsets)
        return next((index for index, (start, stop) in spans if start <= char_pos < stop), None)
