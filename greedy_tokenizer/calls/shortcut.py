"""The one shortcut: a single text, with no options but `truncation` and offsets.

Such a call's time is all overhead, and its row is just the template around what is kept of the
text. It is encoded as any other, and tests hold its answer against the stock class's.
"""

from typing import Any

from ..encoding.engine import Engine
from ..encoding.jobs import Job
from ..encoding.layout import Truncation
from ..support.internals import warn_of_length
from .failures import raise_with_cause

_OPTIONS_TAKEN = {"truncation", "max_length", "return_offsets_mapping"}
_TAKEN_IF_OFF = {"padding", "return_tensors", "sanitize_control_tokens"}  # as chats pass them
_MAX_CHARS = 1 << 13  # from here on, it pays to read only the end that is kept
_NO_SPAN = [(0, 0)]


def short_row(
    tokenizer: Any, engine: Engine, text: str, add_special: bool, options: dict[str, Any]
) -> tuple[list[int], list[tuple[int, int]] | None, Truncation | None] | None:
    """The ids, any offsets and any truncation. None where the call has to go the whole route."""
    encoder, template, split = engine.encoder, engine.template, tokenizer.split_special_tokens
    if encoder is None or not template.is_regular or len(text) >= _MAX_CHARS:
        return None
    cut, spans, has_offsets = None, None, False
    if options:
        for name in options.keys() - _OPTIONS_TAKEN:
            if name not in _TAKEN_IF_OFF or options[name]:
                return None
        if (
            has_offsets := options.get("return_offsets_mapping", False)
        ) and not encoder.knows_places:
            return None
        if options.get("truncation") or options.get("max_length") is not None:
            length = options.get("max_length", tokenizer.model_max_length)
            cut = Truncation(length, 0, "longest_first", tokenizer.truncation_side)
            is_usual = options.get("truncation") is True and cut.direction == "right"
            if not is_usual or type(length) is not int or length <= len(template.slots(False)):
                return None
    try:
        if has_offsets:
            encoded = encoder.encode_here(Job([text]), split, True)
            firsts, stops = engine.trimmer.spans(encoded, [text], template)
            ids, spans = encoded.ids.tolist(), [*zip(firsts.tolist(), stops.tolist(), strict=True)]
        else:
            ids = encoder.encode_one(text, split)
    except Exception as error:
        raise_with_cause(error, engine, split, text=text)
    before, after = (template.before, template.after) if add_special else ((), ())
    if cut and len(ids) > (room := cut.max_length - len(before) - len(after)):
        ids, spans = ids[:room], spans and spans[:room]
    if before or after:
        ids = [*before, *ids, *after]
        spans = None if spans is None else _NO_SPAN * len(before) + spans + _NO_SPAN * len(after)
    if len(ids) > tokenizer.model_max_length and not cut:
        warn_of_length(tokenizer, len(ids))
    return ids, spans, cut
