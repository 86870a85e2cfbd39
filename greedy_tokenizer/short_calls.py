"""Calls with a few short texts. For them, setting up arrays takes longer than the work does."""

from collections.abc import Container
from typing import Any

import numpy as np

from .engine import Engine
from .request import MODEL_FIELDS, Request
from .template import Slots

_MAX_TEXTS, _MAX_CHARS = 8, 1 << 13


def one_text(engine: Engine, text: str, special: bool, split_special_tokens: bool) -> list[int]:
    assert engine.encoder is not None
    ids, template = engine.encoder.encode_one(text, split_special_tokens), engine.template
    if special and (template.before or template.after):
        return template.before + ids + template.after
    return ids


def one_row(
    ids: list[int], slots: Slots, fields: Container[str], second: int = 0
) -> dict[str, Any]:
    """The fields of a finished row, in which the second text has `second` ids."""
    data = {"input_ids": ids}
    if "token_type_ids" in fields:
        counts = {
            None: 1,
            0: len(ids) - second - sum(slot.text is None for slot in slots),
            1: second,
        }
        data["token_type_ids"] = type_ids = []
        for slot in slots:
            type_ids += [slot.type_id] * counts[slot.text]
    if "attention_mask" in fields:
        data["attention_mask"] = [1] * len(ids)
    return data


def short_answer(engine: Engine, request: Request) -> tuple[dict[str, Any], int] | None:
    """The fields and the longest row. None if the call is not short, or something must be cut."""
    if not _is_short(request):
        return None
    assert engine.encoder is not None
    slots = engine.template.slots(len(request.sides) == 2, request.add_special_tokens)
    rows = []
    for texts in zip(*request.sides, strict=True):
        parts = [engine.encoder.encode_one(text, request.split_special_tokens) for text in texts]
        ids: list[int] = []
        for slot in slots:
            ids += [slot.token_id] if slot.text is None else parts[slot.text]
        if not ids or (request.truncation and len(ids) > request.truncation.max_length):
            return None
        rows.append(one_row(ids, slots, request.fields, len(parts[1]) if len(parts) > 1 else 0))

    lengths = [len(row["input_ids"]) for row in rows]
    if padding := request.padding:
        fillers = {
            "input_ids": padding.pad_id,
            "token_type_ids": padding.pad_type_id,
            "attention_mask": 0,
        }
        width = padding.width(max(lengths))
        for row, length in zip(rows, lengths, strict=True):
            at = 0 if padding.direction == "left" else length
            for name, values in row.items():
                values[at:at] = [fillers[name]] * (width - length)
        lengths = [max(length, width) for length in lengths]
    if not request.is_batch and not request.tensors:
        return rows[0], lengths[0]
    data: dict[str, Any] = {name: [row[name] for row in rows] for name in rows[0]}
    if request.tensors in ("np", "pt") and min(lengths) == max(lengths):
        data = {name: np.array(values, np.int64) for name, values in data.items()}
    return data, max(lengths)


def _is_short(request: Request) -> bool:
    if len(request.sides[0]) * len(request.sides) > _MAX_TEXTS:
        return False
    if (
        request.is_split_into_words
        or request.overflow
        or not MODEL_FIELDS.issuperset(request.fields)
    ):
        return False
    size = 0
    for side in request.sides:
        for text in side:
            size += len(text) if type(text) is str else _MAX_CHARS
    return size < _MAX_CHARS
