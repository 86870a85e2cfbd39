"""Takes ids in every shape that `decode` and `batch_decode` accept, and gives their text."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

from ..encoding.engine import Engine
from ..support.internals import IS_V4

_SPACED = " .", " ?", " !", " ,", " ' ", " n't", " 'm", " 's", " 've", " 're"


def decode_ids(engine: Engine, token_ids: Any, skip_special: bool, cleans: bool) -> Any:
    ids = [token_ids] if type(token_ids) is int else token_ids
    if type(ids) is not list or (ids and type(ids[0]) is not int):
        ids = _id_list(token_ids)
        if ids and isinstance(ids[0], list | tuple):
            return decode_batch(engine, ids, skip_special, cleans)
    text = engine.decoder.decode(ids, skip_special)
    return _cleaned(text) if cleans else text


def decode_batch(engine: Engine, sequences: Any, skip_special: bool, cleans: bool) -> list[str]:
    rows = list(listed(sequences))
    # transformers 5 reads a flat list as one text, and 4 as one text for each id.
    if rows and not IS_V4 and isinstance(listed(rows[0]), Integral):
        rows = [rows]
    return [decode_ids(engine, ids, skip_special, cleans) for ids in rows]


def listed(value: Any) -> Any:
    """Arrays and tensors as lists, and a call's result as its ids."""
    if isinstance(value, Mapping):
        value = value["input_ids"]
    return value.tolist() if hasattr(value, "tolist") else value


def _id_list(token_ids: Any) -> list[Any]:
    ids = listed(token_ids)
    if isinstance(ids, str | bytes) or not isinstance(ids, Iterable | Integral):
        raise TypeError(f"token ids must be integers, not {token_ids!r:.60}")
    ids = list(ids) if isinstance(ids, Iterable) else [ids]
    return ids if not ids or type(ids[0]) is int else list(map(listed, ids))


def _cleaned(text: str) -> str:
    """What `clean_up_tokenization_spaces` does. transformers 5.0 has no method for it."""
    for spaced in _SPACED:
        text = text.replace(spaced, spaced.strip())
    return text
