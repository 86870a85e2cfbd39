"""Finds a source's templates by watching where it puts special tokens."""

from dataclasses import replace
from typing import Any

from ..definition.components import Step
from ..definition.definition import Definition
from ..definition.template import (
    Slot,
    Slots,
    Template,
    filled,
    plain_slots,
    template_step,
    type_ids_of,
)
from .documents import refusal
from .probing import has_target_mode, output_of, plain_ids


def with_observed_templates(definition: Definition, tokenizer: Any, text: str) -> Definition:
    """`text` is one that the tokenizer has tokens for."""
    steps = _observed_steps(definition, tokenizer, text, target=False)
    definition = replace(definition, post_processor=steps)
    if not has_target_mode(tokenizer):
        return definition
    target_steps = _observed_steps(definition, tokenizer, text, target=True)
    return replace(definition, target_post_processor=target_steps)


def _observed_steps(definition: Definition, tokenizer: Any, text: str, target: bool) -> list[Step]:
    """The definition's own post-processor, if it does what the tokenizer is seen to do."""
    template, own = Template(definition.post_processor), plain_ids(tokenizer, text, target)
    single = _ids_and_types(output_of(tokenizer, text, target=target))
    try:
        output = output_of(tokenizer, text, text, target=target, return_token_type_ids=True)
    except (ValueError, NotImplementedError):  # it does not encode pairs
        ids = [token_id for token_id, _ in single]
        at = _place_of(own, ids, 0)
        slots = plain_slots(ids[:at], ids[at + len(own) :])
    else:
        pair = _ids_and_types(output)
        one, two, texts = template.slots(False), template.slots(True), [own, own]
        expected = list(zip(filled(two, texts), type_ids_of(two, texts), strict=True))
        if pair == expected and [i for i, _ in single] == filled(one, texts):
            return definition.post_processor
        slots = _slots_in(single, own, texts=1), _slots_in(pair, own, texts=2)
    if any(slot.token_id >= len(definition.tokens) for slot in slots[0] + slots[1]):
        raise refusal("its template has an id that is not in its vocabulary")
    return [*template.trimming, template_step(*slots, definition.tokens)]


def _ids_and_types(output: Any) -> list[tuple[int, int]]:
    ids, types = output["input_ids"], output.get("token_type_ids", ())
    if None in ids:
        raise refusal("its template has a token that is not in its vocabulary")
    # Some classes of transformers 4 give too few type ids, or too many.
    return list(zip(ids, types if len(types) == len(ids) else [0] * len(ids), strict=True))


def _slots_in(row: list[tuple[int, int]], own: list[int], texts: int) -> Slots:
    slots, at = [], 0
    for text in range(texts):
        start = _place_of(own, [token_id for token_id, _ in row], at)
        slots += [*(Slot(None, *entry) for entry in row[at:start]), Slot(text, 0, row[start][1])]
        at = start + len(own)
    return (*slots, *(Slot(None, *entry) for entry in row[at:]))


def _place_of(own: list[int], ids: list[int], at: int) -> int:
    for start in range(at, len(ids)):
        if ids[start : start + len(own)] == own:
            return start
    raise refusal("its template drops a text or changes its ids")
