"""Takes ids in every shape that `decode` and `batch_decode` accept, and gives their text."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np

from ..encoding.engine import Engine
from ..support.internals import IS_V4

_FEW = 24  # ids, which Python joins in less time than a call to the kernel takes
_SPACED = " .", " ?", " !", " ,", " ' ", " n't", " 'm", " 's", " 've", " 're"


def decode_ids(engine: Engine, token_ids: Any, skip_special: bool, cleans: bool) -> Any:
    ids: Any = [token_ids] if type(token_ids) is int else token_ids
    if type(ids) is not list or (ids and type(ids[0]) is not int):
        ids = _array_or_list(token_ids)
        if len(ids) and isinstance(ids[0], list | tuple | np.ndarray):
            return decode_batch(engine, ids, skip_special, cleans)
    is_list, texts = type(ids) is list, None
    if len(ids) > _FEW:
        texts = engine.gathered([ids] if is_list else ids[None], skip_special)
    text = (
        texts[0] if texts else engine.decoder.decode(ids if is_list else ids.tolist(), skip_special)
    )
    return _cleaned(text) if cleans else text


def decode_batch(engine: Engine, sequences: Any, skip_special: bool, cleans: bool) -> list[str]:
    rows: Any = sequences if type(sequences) is list else _array_or_list(sequences)
    if not len(rows):
        return []
    if type(rows[0]) is list or (type(rows) is not list and rows.ndim == 2):
        if texts := engine.gathered(rows, skip_special):
            return list(map(_cleaned, texts)) if cleans else texts
    elif not IS_V4 and isinstance(listed(rows[0]), Integral):
        rows = [rows]  # transformers 5 reads a flat list as one text, and 4 as one text for each id
    return [decode_ids(engine, ids, skip_special, cleans) for ids in rows]


def listed(value: Any) -> Any:
    """Arrays and tensors as lists, and a call's result as its ids."""
    if isinstance(value, Mapping):
        value = value["input_ids"]
    return value.tolist() if hasattr(value, "tolist") else value


def _array_or_list(ids: Any) -> Any:
    """An array or tensor of integers stays an array, which the kernel reads in place."""
    if type(ids).__module__ == "torch" and not ids.is_floating_point():
        ids = ids.numpy(force=True)
    if isinstance(ids, np.ndarray) and ids.ndim and ids.dtype.kind in "iu":
        return np.asarray(ids)
    given, ids = ids, listed(ids)
    if isinstance(ids, str | bytes) or not isinstance(ids, Iterable | Integral):
        raise TypeError(f"token ids must be integers, not {given!r:.60}")
    ids = list(ids) if isinstance(ids, Iterable) else [ids]
    return ids if not ids or type(ids[0]) is int else list(map(listed, ids))


def _cleaned(text: str) -> str:
    """What `clean_up_tokenization_spaces` does. transformers 5.0 has no method for it."""
    for spaced in _SPACED:
        text = text.replace(spaced, spaced.strip())
    return text
