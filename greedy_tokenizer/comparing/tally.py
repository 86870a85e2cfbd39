"""Measures greedy tokenizers against their source, on the same documents."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any

from ..spec.definition import Definition

_SHOWN_DIFFERENCES = 10
_LONGEST_DIFFERENCE = 12

Difference = tuple[tuple[int, ...], tuple[int, ...]]


@dataclass
class Tally:
    """The running totals of one tokenizer."""

    tokenizer: Any
    tokens: int = 0
    identical: int = 0
    unknown: int = 0
    documents: int = 0
    round_trips: int = 0
    seconds: float = 0.0
    differences: Counter[Difference] = field(default_factory=Counter)

    def encode(self, documents: list[str]) -> list[list[int]]:
        return self.tokenizer(documents, add_special_tokens=False, verbose=False)["input_ids"]

    def measure(self, documents: list[str]) -> list[list[int]]:
        start = perf_counter()
        rows = self.encode(documents)
        self.seconds += perf_counter() - start
        unknown_id = self.tokenizer.unk_token_id
        for document, ids in zip(documents, rows, strict=True):
            self.documents += 1
            self.tokens += len(ids)
            text = self.tokenizer.decode(ids, clean_up_tokenization_spaces=False)
            self.round_trips += text == document
            # GPT-2's unknown token is also its end of text, which a document may spell out.
            spelled = document.count(str(self.tokenizer.unk_token))
            self.unknown += max(ids.count(unknown_id) - spelled, 0)
        return rows

    def align(self, theirs: Sequence[int], ours: Sequence[int], lengths: Sequence[int]) -> None:
        for source_part, our_part in _stretches(theirs, ours, lengths):
            if source_part == our_part:
                self.identical += len(our_part)
            elif len(source_part) <= _LONGEST_DIFFERENCE:
                self.differences[source_part, our_part] += 1

    def report(self, size: int, names: Sequence[str]) -> dict[str, Any]:
        return {
            "tokens": self.tokens,
            "tokens_per_byte": self.tokens / size,
            "identical_share": self.identical / max(self.tokens, 1),
            "unknown_rate": self.unknown / max(self.tokens, 1),
            "round_trip_share": self.round_trips / self.documents,
            "megabytes_per_second": size / self.seconds / 1e6,
            "differences": [
                {
                    "source": [names[i] for i in theirs],
                    "greedy": [names[i] for i in ours],
                    "count": count,
                }
                for (theirs, ours), count in self.differences.most_common(_SHOWN_DIFFERENCES)
            ],
        }


def token_lengths(definition: Definition) -> list[int]:
    """In bytes of normalized text, which both tokenizers cut up. Unknown text has no length."""
    affix = definition.vocabulary.words.affix.encode()
    lengths = [len(data.replace(affix, b"")) for data in definition.vocabulary.token_bytes]
    lengths += [len(token.encode()) for token in definition.tokens[len(lengths) :]]
    if definition.unknown_id is not None:
        lengths[definition.unknown_id] = 0
    return lengths


def _stretches(
    theirs: Sequence[int], ours: Sequence[int], lengths: Sequence[int]
) -> Iterator[Difference]:
    """The two sequences, cut wherever both have a boundary at the same place in the text."""
    their_start = our_start = their_stop = our_stop = lead = 0
    while their_stop < len(theirs) and our_stop < len(ours):
        takes_theirs, takes_ours = lead <= 0, lead >= 0
        if lead == 0 and (lengths[theirs[their_stop]] == 0) != (lengths[ours[our_stop]] == 0):
            takes_theirs = lengths[theirs[their_stop]] == 0  # an unknown token on one side only
            takes_ours = not takes_theirs
        if takes_theirs:
            lead, their_stop = lead + lengths[theirs[their_stop]], their_stop + 1
        if takes_ours:
            lead, our_stop = lead - lengths[ours[our_stop]], our_stop + 1
        if lead == 0:
            yield tuple(theirs[their_start:their_stop]), tuple(ours[our_start:our_stop])
            their_start, our_start = their_stop, our_stop
    if their_start < len(theirs) or our_start < len(ours):
        yield tuple(theirs[their_start:]), tuple(ours[our_start:])
