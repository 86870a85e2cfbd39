"""Calls with a few short texts. For them, setting up arrays takes longer than the work does.

`shaping` decides what is kept and how wide rows are. This only lays the rows out, as lists.
"""

from collections.abc import Container
from typing import Any

import numpy as np

from ..encoding.encoder import Encoder
from ..spec.template import Slots, Template
from .request import Request
from .shaping import Padding, kept_slices

_MAX_TEXTS, _MAX_CHARS = 8, 1 << 13
_NO_SPAN = 0, 0

Row = dict[str, Any]


def is_short(request: Request) -> bool:
    sides = request.sides
    if len(sides[0]) * len(sides) > _MAX_TEXTS or request.is_split_into_words or request.overflow:
        return False
    size = 0
    for side in sides:
        for text in side:
            size += len(text) if type(text) is str else _MAX_CHARS
    return size < _MAX_CHARS


def make_row(parts: list[list[int]], slots: Slots, fields: Container[str]) -> Row:
    """`parts` has the ids of the first text and, for a pair, of the second."""
    ids = joined_ids(parts, slots) if len(slots) > 1 else parts[0]
    row = {"input_ids": ids}
    if "token_type_ids" in fields:
        row["token_type_ids"] = _repeated([slot.type_id for slot in slots], parts, slots)
    if "attention_mask" in fields:
        row["attention_mask"] = [1] * len(ids)
    return row


def joined_ids(parts: list[list[int]], slots: Slots) -> list[int]:
    ids: list[int] = []
    for text, token_id, _, _ in slots:
        ids += (token_id,) if text is None else parts[text]
    return ids


def _repeated(values: list[int], parts: list[list[int]], slots: Slots) -> list[int]:
    field = []
    for value, slot in zip(values, slots, strict=True):
        field += [value] * (1 if slot.text is None else len(parts[slot.text]))
    return field


def short_answer(encoder: Encoder, template: Template, request: Request) -> tuple[Row, list[int]]:
    """The fields, and the length of each row."""
    slots = template.slots(len(request.sides) == 2, request.add_special_tokens)
    rows = [_row(encoder, texts, slots, request) for texts in zip(*request.sides, strict=True)]
    if request.padding:
        _pad(rows, request.padding)
    lengths = [len(row["input_ids"]) for row in rows]
    if not request.is_batch and request.tensors is None:
        data = rows[0]
    else:
        data = {name: [row[name] for row in rows] for name in rows[0]}
    if request.tensors in ("np", "pt") and min(lengths) == max(lengths) > 0:
        data = {name: np.array(values, np.int64) for name, values in data.items()}
    if "length" in request.fields:
        data["length"] = lengths
    return data, lengths


def _row(encoder: Encoder, texts: tuple[str, ...], slots: Slots, request: Request) -> Row:
    split, fields = request.split_special_tokens, request.fields
    parts, spans = [], []
    for text in texts:
        if "offset_mapping" in fields:
            ids, _, edges = encoder.encode([text], split, with_spans=True)
            assert edges is not None
            parts.append(ids.tolist())
            spans.append(list(zip(*edges.tolist(), strict=True)))
        else:
            parts.append(encoder.encode_one(text, split))
    if request.truncation and (kept := kept_slices(parts, slots, request.truncation)):
        parts = [part[keep] for part, keep in zip(parts, kept, strict=True)]
        spans = [part[keep] for part, keep in zip(spans, kept, strict=False)]
    row = make_row(parts, slots, fields)
    if "special_tokens_mask" in fields:
        row["special_tokens_mask"] = _repeated([int(s.text is None) for s in slots], parts, slots)
    if spans:
        row["offset_mapping"] = []
        for slot in slots:
            row["offset_mapping"] += [_NO_SPAN] if slot.text is None else spans[slot.text]
    return row


def _pad(rows: list[Row], padding: Padding) -> None:
    fillers = {
        "input_ids": padding.pad_id,
        "token_type_ids": padding.pad_type_id,
        "attention_mask": 0,
        "special_tokens_mask": 1,
        "offset_mapping": _NO_SPAN,
    }
    width = padding.width(max(len(row["input_ids"]) for row in rows))
    for row in rows:
        for name, values in row.items():
            at = 0 if padding.direction == "left" else len(values)
            values[at:at] = [fillers[name]] * (width - len(values))
