"""Where a post-processor puts special tokens, and how to write one that puts them there."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ..support.lazy import cached_property
from .components import Step, stock_tokenizer


class Slot(NamedTuple):
    """A special token, or the place of the first (0) or second (1) text."""

    text: int | None
    token_id: int = 0
    type_id: int = 0
    overflow_type_id: int = 0  # `tokenizers` does not always carry type ids into overflow windows


Slots = tuple[Slot, ...]


def filled(slots: Slots, texts: Sequence[Sequence[Any]], mark: Any = None) -> list[Any]:
    """One row of the template. A special token gives its id or, if there is one, the `mark`."""
    row: list[Any] = []
    for text, token_id, _, _ in slots:
        row += (token_id if mark is None else mark,) if text is None else texts[text]
    return row


def type_ids_of(slots: Slots, texts: Sequence[Sequence[Any]]) -> list[int]:
    return [slot.type_id for slot in slots for _ in filled((slot,), texts)]


class Template:
    """The slots of any kind of post-processor, found by running it on two made-up texts."""

    def __init__(self, steps: list[Step]) -> None:
        self._steps = steps
        # Each of these lists has the slots without the special tokens, and then with them.
        self.singles, self._pairs = (
            [self._watch(pair, special) for special in (False, True)] for pair in (False, True)
        )
        # A regular template has each text once, in order. A simple one also has no type ids.
        self.is_regular = all(
            [slot.text for slot in slots if slot.text is not None] == texts
            for texts, both in (([0], self.singles), ([0, 1], self._pairs))
            for slots in both
        )
        single = self.slots(pair=False)
        self.is_simple = self.is_regular and not any(slot.type_id for slot in single)
        text_at = next((at for at, slot in enumerate(single) if slot.text == 0), 0)
        self.before = [slot.token_id for slot in single[:text_at]]
        self.after = [slot.token_id for slot in single[text_at + 1 :]]

    def slots(self, pair: bool, add_special_tokens: bool = True) -> Slots:
        return (self._pairs if pair else self.singles)[1 if add_special_tokens else 0]

    def _watch(self, pair: bool, special: bool) -> Slots:
        model = {"type": "WordLevel", "vocab": {"0": 0, "1": 1}, "unk_token": "0"}
        probe = stock_tokenizer(model, post_processor=self._steps)
        probe.enable_truncation(
            1 + pair + (probe.num_special_tokens_to_add(pair) if special else 0)
        )
        row = probe.encode(["0", "0"], ["1", "1"] if pair else None, True, special)
        # In the second overflow row of a pair, both texts are past their first window.
        overflow = row.overflowing[min(pair, len(row.overflowing) - 1)] if row.overflowing else row
        columns = zip(
            row.special_tokens_mask, row.ids, row.type_ids, overflow.type_ids, strict=False
        )
        return tuple(
            Slot(None, token_id, type_id, type_id) if added else Slot(token_id, 0, type_id, later)
            for added, token_id, type_id, later in columns
        )

    @cached_property
    def trimming(self) -> list[Step]:
        """The steps that take spaces off the ends of offsets."""
        return [
            {
                "type": "ByteLevel",
                "add_prefix_space": step["add_prefix_space"],
                "trim_offsets": True,
                "use_regex": True,
            }
            for step in self._steps
            if step.get("trim_offsets")
        ]

    def is_plain(self) -> bool:
        """Whether `add_bos_token` and `add_eos_token` alone describe this template."""
        if len(self.before) > 1 or len(self.after) > 1:
            return False
        pair = [slot[:3] for slot in self.slots(pair=True)]
        return pair == [slot[:3] for slot in plain_slots(self.before, self.after)[1]]

    def with_edge(self, leading: bool, token_id: int, wanted: bool) -> tuple[Slots, Slots]:
        """The slots for one text and for a pair, with a BOS or EOS put in or taken out."""
        if self.is_plain():
            edge = [token_id] if wanted else []
            return plain_slots(edge, self.after) if leading else plain_slots(self.before, edge)

        def edit(slots: Slots) -> Slots:
            edited: list[Slot] = []
            for slot in slots if leading else reversed(slots):
                if slot.text is not None and wanted:
                    edited.append(Slot(None, token_id, slot.type_id))
                elif slot.text is not None and edited and edited[-1][:2] == (None, token_id):
                    edited.pop()
                edited.append(slot)
            return tuple(edited if leading else reversed(edited))

        return edit(self.slots(pair=False)), edit(self.slots(pair=True))


def plain_slots(before: Sequence[int], after: Sequence[int]) -> tuple[Slots, Slots]:
    def around(text: int) -> Slots:
        left, right = ([Slot(None, i, text) for i in ids] for ids in (before, after))
        return (*left, Slot(text, 0, text), *right)

    return around(0), around(0) + around(1)


def template_step(single: Slots, pair: Slots, tokens: Sequence[str]) -> Step:
    def piece(slot: Slot) -> Step:
        if slot.text is None:
            return {"SpecialToken": {"id": tokens[slot.token_id], "type_id": slot.type_id}}
        return {"Sequence": {"id": "AB"[slot.text], "type_id": slot.type_id}}

    used = sorted({(tokens[s.token_id], s.token_id) for s in single + pair if s.text is None})
    return {
        "type": "TemplateProcessing",
        "single": [piece(slot) for slot in single],
        "pair": [piece(slot) for slot in pair],
        "special_tokens": {name: {"id": name, "ids": [i], "tokens": [name]} for name, i in used},
    }


def renumbered(steps: list[Step], new_ids: dict[int, int], tokens: Sequence[str]) -> list[Step]:
    """The same template for a vocabulary in which its tokens have other ids or names."""
    template = Template(steps)
    single, pair = (
        tuple(
            slot._replace(token_id=new_ids.get(slot.token_id, slot.token_id))
            for slot in template.slots(is_pair)
        )
        for is_pair in (False, True)
    )
    return [*template.trimming, template_step(single, pair, tokens)]
