"""Encodes one shard. Threads and Ray workers run this same function."""

import uuid
from collections.abc import Iterable
from concurrent.futures import CancelledError
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import NamedTuple

import numpy as np

from ..calls.encode_arrays import encode_listed
from ..classes.fast import GreedyTokenizerFast
from ..matching.lexicon import Ids
from .documents import read_span
from .formats.base import Reading, Span
from .formats.text import without_crlf

_MAX_LENGTH = np.iinfo(np.int32).max
_CUT_MARGIN = 1 << 17  # more than a safe cut needs to see after itself

Shard = list[Span]


@dataclass(frozen=True)
class Recipe:
    tokenizer: GreedyTokenizerFast
    column: str
    eos_id: int | None
    split_special_tokens: bool

    @property
    def dtype(self) -> np.dtype:
        return np.dtype("<u2" if len(self.tokenizer) <= 1 << 16 else "<i4")

    def safe_cut_in(self, block: bytes) -> int | None:
        """A place near the end where a text file can be parted without changing its ids."""
        if (encoder := self.tokenizer.engine.encoder) is None:
            return None
        # The cut has to hold in the text as it will be encoded, without carriage returns.
        tail = block[-2 * _CUT_MARGIN :]
        plain = without_crlf(tail)
        cut = encoder.safe_cuts.first_after(memoryview(plain), len(plain) // 2)
        if cut is None:
            return None
        data = np.frombuffer(tail, np.uint8)
        returns = np.flatnonzero((data[:-1] == ord("\r")) & (data[1:] == ord("\n")))
        returns_before = np.count_nonzero(returns - np.arange(len(returns)) < cut)
        return len(block) - len(tail) + cut + int(returns_before)


class Totals(NamedTuple):
    documents: int = 0
    tokens: int = 0
    text_bytes: int = 0
    unknown: int = 0

    def plus(self, other: "Totals") -> "Totals":
        return Totals(*map(sum, zip(self, other, strict=True)))


class EncodedShard(NamedTuple):
    ids: Path
    lengths: Path
    totals: Totals


def group_spans(spans: Iterable[Span], size: int) -> list[Shard]:
    shards: list[Shard] = []
    filled = 0
    for span in spans:
        if not shards or filled + span.size > size:
            shards.append([])
            filled = 0
        shards[-1].append(span)
        filled += span.size
    return shards


def encode_shard(
    recipe: Recipe, folder: Path, shard: Shard, stop: Event | None = None
) -> EncodedShard:
    # A name of its own, because a worker that Ray has given up on may still be writing.
    name = uuid.uuid4().hex
    paths = folder / f"{name}.ids", folder / f"{name}.lengths"
    engine, totals, carried = recipe.tokenizer.engine, Totals(), 0
    unknown_id, dtype = engine.definition.unknown_id, recipe.dtype
    reading = Reading(recipe.column, recipe.safe_cut_in)
    with paths[0].open("wb") as ids_file, paths[1].open("wb") as lengths_file:

        def write(ids: Ids) -> None:
            nonlocal totals
            ids_file.write(ids.astype(dtype, copy=False).data)
            unknown = 0 if unknown_id is None else int(np.count_nonzero(ids == unknown_id))
            totals = totals.plus(Totals(tokens=len(ids), unknown=unknown))

        for span in shard:
            for texts, continues, goes_on, _ in read_span(span, reading):
                if stop and stop.is_set():
                    raise CancelledError
                if not texts:
                    continue
                ending = [] if goes_on or recipe.eos_id is None else [recipe.eos_id]
                try:
                    ids, starts = encode_listed(
                        engine, texts, recipe.split_special_tokens, (), ending, continues, write
                    )
                except ValueError as error:
                    raise ValueError(f"{span.path}: {error}") from None
                write(ids)

                lengths = np.diff(starts) + carried
                carried, lengths = (int(lengths[0]), lengths[:0]) if goes_on else (0, lengths)
                if lengths.max(initial=carried) > _MAX_LENGTH:
                    raise ValueError(
                        f"{span.path}: a document has more than {_MAX_LENGTH:,} tokens"
                    )
                lengths_file.write(lengths.astype("<i4").data)
                endings = len(texts) * (ending == [unknown_id])  # GPT-2 has one token for both
                totals = totals.plus(Totals(len(lengths), 0, sum(map(len, texts)), -endings))
    return EncodedShard(*paths, totals)
