"""The one shortcut: a single short text, with no options but truncation, offsets and tensors.

Such a call's time is all overhead, so its one row is made as a list. Where anything is amiss, the
call goes on to `encode.py`, which words the error. Tests hold both against the stock class.
"""

from collections.abc import Container
from typing import Any

import numpy as np

from ..definition.template import filled
from ..encoding.engine import Engine
from ..encoding.jobs import Job
from ..support.internals import warn_of_length
from .layout import Truncation
from .rows import OWN_TENSORS, as_tensors

_OPTIONS_TAKEN = {"truncation", "max_length", "return_offsets_mapping", "return_tensors"}
_TAKEN_IF_OFF = {"padding", "sanitize_control_tokens"}  # chat templates pass them, as False
_MAX_CHARS = 1 << 13  # of a longer text, it pays to read only what truncation keeps


def short_fields(
    tokenizer: Any,
    engine: Engine,
    text: str,
    add_special: bool,
    options: dict[str, Any],
    inputs: Container[str] = (),
    in_list: bool = False,
) -> tuple[dict[str, Any], Truncation | None] | None:
    """The answer's fields and the truncation, or None. `inputs` are the `model_input_names`."""
    template = engine.template
    if not template.is_simple or len(text) >= _MAX_CHARS:
        return None
    cut = spans = has_offsets = tensors = None
    if options:
        for name in options.keys() - _OPTIONS_TAKEN:
            if name not in _TAKEN_IF_OFF or options[name]:
                return None
        has_offsets, tensors = options.get("return_offsets_mapping"), options.get("return_tensors")
        if options.get("truncation") or options.get("max_length") is not None:
            length = options.get("max_length", tokenizer.model_max_length)
            cut = Truncation(length, 0, "longest_first", tokenizer.truncation_side)
            is_usual = options.get("truncation") is True and cut.direction == "right"
            if not is_usual or type(length) is not int or cut.room(template.slots(False)) < 2:
                return None

    in_python = Engine.texts_left_for_python > 0 and not has_offsets
    if in_python:
        Engine.texts_left_for_python -= 1
    encoder = engine.python_encoder if in_python else engine.encoder
    if encoder is None or (has_offsets and not encoder.knows_places):
        return None
    try:
        if has_offsets:
            encoded = encoder.encode_here(Job([text]), tokenizer.split_special_tokens, True)
            firsts, stops = engine.trimmer.spans(encoded, [text], template, as_first=slice(1))
            ids, spans = encoded.ids.tolist(), [*zip(firsts.tolist(), stops.tolist(), strict=True)]
        else:
            ids = encoder.encode_one(text, tokenizer.split_special_tokens)
    except Exception:
        return None
    if tensors is not None and not (ids and tensors in OWN_TENSORS):
        return None

    slots = template.singles[1 if add_special else 0]
    if cut and len(ids) > (room := cut.room(slots)):
        ids, spans = ids[:room], spans and spans[:room]
    if len(slots) > 1:
        ids, spans = filled(slots, [ids]), None if spans is None else filled(slots, [spans], (0, 0))
    if len(ids) > tokenizer.model_max_length and not cut:
        warn_of_length(tokenizer, len(ids))
    data: dict[str, Any] = {"input_ids": ids}
    if "token_type_ids" in inputs:
        data["token_type_ids"] = [0] * len(ids)
    if "attention_mask" in inputs:
        data["attention_mask"] = [1] * len(ids)
    if has_offsets:
        data["offset_mapping"] = spans
    if tensors:
        data = as_tensors({name: np.array([row], np.int64) for name, row in data.items()}, tensors)
    elif in_list:
        data = {name: [row] for name, row in data.items()}
    return data, cut
