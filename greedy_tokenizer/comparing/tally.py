"""Measures a tokenizer on some documents, and against the source's split of them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from time import perf_counter
from typing import Any, NamedTuple

from .contenders import Contender

_SHOWN_DIFFERENCES = 10
_LONGEST_DIFFERENCE = 12


class Split(NamedTuple):
    ids: list[int]
    ends: list[int] | None


@dataclass
class Tally:
    """The running totals of one tokenizer."""

    contender: Contender
    tokens: int = 0
    identical: int | None = 0  # None if the splits cannot be laid side by side
    unknown: int = 0
    changed: int = 0  # documents that do not decode exactly
    last_changed: int = -1  # the number of the latest of those, as a long one comes in parts
    seconds: float = 0.0
    differences: Counter[tuple[tuple[int, ...], tuple[int, ...]]] = field(default_factory=Counter)

    def measure(self, texts: list[str], first_document: int) -> list[Split]:
        start = perf_counter()
        rows = self.contender.encode(texts)
        self.seconds += perf_counter() - start
        tokenizer, splits = self.contender.tokenizer, []
        for number, (text, ids) in enumerate(zip(texts, rows, strict=True), first_document):
            self.tokens += len(ids)
            if tokenizer.decode(ids, clean_up_tokenization_spaces=False) != text:
                self.changed += number != self.last_changed
                self.last_changed = number
            # GPT-2's unknown token is also its end of text, which a document may spell out.
            spelled = text.count(str(tokenizer.unk_token))
            self.unknown += max(ids.count(tokenizer.unk_token_id) - spelled, 0)
            splits.append(Split(ids, self.contender.ends(text, ids)))
        return splits

    def align(self, theirs: Split, ours: Split) -> None:
        if self.identical is None or theirs.ends is None or ours.ends is None:
            self.identical = None
            return
        for their_part, our_part in _stretches(theirs.ends, ours.ends):
            their_ids, our_ids = tuple(theirs.ids[their_part]), tuple(ours.ids[our_part])
            same_cuts = theirs.ends[their_part] == ours.ends[our_part]
            if their_ids == our_ids if self.contender.has_source_ids else same_cuts:
                self.identical += len(our_ids)
            elif len(their_ids) <= _LONGEST_DIFFERENCE:
                self.differences[their_ids, our_ids] += 1

    @property
    def identical_share(self) -> float | None:
        return self.identical and self.identical / self.tokens

    def totals(self, size: int, documents: int) -> dict[str, Any]:
        return {
            "tokens": self.tokens,
            "tokens_per_byte": self.tokens / size,
            "identical_share": self.identical_share,
            "unknown_rate": self.unknown / max(self.tokens, 1),
            "round_trip_share": (documents - self.changed) / documents,
            "megabytes_per_second": size / self.seconds / 1e6,
        }

    def commonest_differences(
        self, source: Contender, side: str, readable: bool
    ) -> list[dict[str, Any]]:
        return [
            {
                "source": source.spell(theirs, readable),
                side: self.contender.spell(ours, readable),
                "count": count,
            }
            for (theirs, ours), count in self.differences.most_common(_SHOWN_DIFFERENCES)
        ]


def _stretches(theirs: Sequence[int], ours: Sequence[int]) -> Iterator[tuple[slice, slice]]:
    """Two lists of tokens' ends, cut wherever both have one at the same place in the text."""
    # Several tokens may end at one place, such as the bytes of a character: the last one counts.
    our_stops = {end: stop for stop, end in enumerate(ours, 1)}
    their_stops = {end: stop for stop, end in enumerate(theirs, 1)}
    cuts = [(stop, our_stops[end]) for end, stop in their_stops.items() if end in our_stops]
    for before, after in pairwise(dict.fromkeys([(0, 0), *cuts, (len(theirs), len(ours))])):
        yield slice(before[0], after[0]), slice(before[1], after[1])
