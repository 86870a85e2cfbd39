"""Finds what in the input made a call fail, so that the error can name it and its place."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NoReturn

from ..backend.model import SPARE
from ..backend.plan import BackendPlan
from ..definition.adding import with_tokens
from ..definition.definition import Added
from ..encoding.engine import Engine
from ..encoding.jobs import Job
from ..encoding.markers import UnknownTextError
from .request import strings_in


def raise_with_cause(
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
    definition = with_tokens(engine.definition, [Added(SPARE + "unknown")])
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
    """Each part that has unknown text, with its offset. The backend is too slow for the rest."""
    if engine.encoder is None:
        yield 0, text
        return
    for start, stop in engine.encoder.safe_cuts.slices(text, 1 << 16):
        try:
            engine.encoder.encode(
                Job([text[start:stop]], continues=start > 0), split_special_tokens
            )
        except UnknownTextError:
            yield start, text[start:stop]
