"""What the stock backend answers: rare calls, and the `Encoding` objects behind every call."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NoReturn

from tokenizers import Encoding
from transformers import PreTrainedTokenizerFast

from ..encoding.engine import Engine
from ..encoding.unknowns import UnknownTextError
from ..spec.definition import Added
from ..stock.backend import BackendPlan
from ..stock.model import SPARE
from ..text.text_steps import Head
from .request import Request, strings_in


def call_stock(tokenizer: Any, engine: Engine, *texts: Any, **options: Any) -> Any:
    """Call the stock class, with this tokenizer's settings and this thread's backend."""
    twin = object.__new__(PreTrainedTokenizerFast)
    twin.__dict__.update(tokenizer.__dict__, _tokenizer=engine.private_backend())
    try:
        return twin(*texts, **options)
    except BaseException as error:
        if type(error).__name__ == "PanicException":  # which `except Exception` would miss
            raise ValueError(str(error)) from None
        raise


def stock_encodings(engine: Engine, request: Request) -> list[Encoding]:
    backend = engine.private_backend()
    backend.encode_special_tokens = request.split_special_tokens
    backend.no_truncation()
    backend.no_padding()
    if request.truncation:
        backend.enable_truncation(**request.truncation._asdict())
    if request.padding:
        backend.enable_padding(**request.padding._asdict())
    sides = request.sides
    inputs = list(sides[0]) if len(sides) == 1 else list(zip(*sides, strict=True))
    rows = backend.encode_batch(inputs, request.is_split_into_words, request.add_special_tokens)
    return [e for row in rows for e in [row, *row.overflowing]] if request.overflow else rows


class LazyEncodings(Sequence[Encoding]):
    """`BatchEncoding.encodings`, made on first use by the tokenizer as it was at the call."""

    def __init__(
        self, engine: Engine, request: tuple[Any, ...], count: int, offsets: Any = None
    ) -> None:
        """`request` may be a plain tuple of the first fields, which is quicker to make."""
        self._engine, self._request, self._count, self._offsets = engine, request, count, offsets

    @cached_property
    def _encodings(self) -> list[Encoding]:
        return stock_encodings(self._engine, Request(*self._request))

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: Any) -> Any:
        if self._offsets is None or isinstance(index, slice):
            return self._encodings[index]
        return _RowWithOffsets(self._offsets[index], lambda: self._encodings[index])

    def __iter__(self) -> Iterator[Encoding]:
        return iter(self._encodings)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (self._encodings,)


class _RowWithOffsets:
    """Answers what assistant masks ask of an `Encoding`, and leaves the rest to the real one."""

    def __init__(self, offsets: Any, real: Callable[[], Encoding]) -> None:
        self.offsets = offsets if isinstance(offsets, list) else list(map(tuple, offsets.tolist()))
        self._real = real

    def char_to_token(self, char_pos: int, sequence_index: int = 0) -> int | None:
        spans = enumerate(() if sequence_index else self.offsets)
        return next((index for index, (start, stop) in spans if start <= char_pos < stop), None)

    def __len__(self) -> int:
        return len(self.offsets)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real(), name)


def explain(
    error: Exception, engine: Engine, split_special_tokens: bool, **inputs: Any
) -> NoReturn:
    """Raise an error that names what is wrong with the inputs, or else the error at hand."""
    texts = [
        text
        for name, value in inputs.items()
        if value is not None
        for text in strings_in(value, name)
    ]
    if not isinstance(error, UnknownTextError) and not (
        type(error) is Exception and "unk" in str(error).lower()
    ):
        raise error
    definition = engine.definition.with_tokens([Added(SPARE + "unknown")])
    unknown_id = definition.id_of(SPARE + "unknown")
    backend = BackendPlan(replace(definition, unknown_id=unknown_id)).build()
    backend.encode_special_tokens = split_special_tokens
    for where, text in texts:
        for first, part in _suspects(engine, text, split_special_tokens):
            encoding = backend.encode(part, add_special_tokens=False)
            if unknown_id not in encoding.ids:
                continue
            start, stop = encoding.offsets[encoding.ids.index(unknown_id)]
            culprit = f"{part[start]!r} (U+{ord(part[start]):04X})"
            if definition.vocabulary.words.kind in ("prefix", "whole"):
                culprit = f"the word {part[start:stop]!r:.60}"
            raise ValueError(
                f"cannot encode {culprit} at position {first + start} of {where}: no token "
                "matches it. Set unk_token, or add tokens for it to the vocabulary."
            ) from None
    raise error


def _suspects(engine: Engine, text: str, split_special_tokens: bool) -> Iterator[tuple[int, str]]:
    """Parts with unknown text, and their places: the backend is too slow for all of a corpus."""
    if engine.encoder is None:
        yield 0, text
        return
    for start, stop in engine.encoder.seams.slices(text, 1 << 16):
        head = Head.MORE_TEXT if start else Head.NOTHING
        try:
            engine.encoder.encode([text[start:stop]], split_special_tokens, head=head)
        except UnknownTextError:
            yield start, text[start:stop]
