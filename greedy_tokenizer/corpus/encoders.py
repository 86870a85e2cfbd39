"""Turns the batches of a corpus into arrays of ids, with a greedy tokenizer or with any other."""

import re
from itertools import chain, islice
from typing import Any, NamedTuple, Protocol

import numpy as np

from ..calls.encode_arrays import encode_texts
from ..classes.fast import GreedyTokenizerFast
from .formats.base import Batch
from .formats.text import crlf_positions

_SHARED_BYTES = 1 << 23  # a batch of this size is a huge document, which all threads help with
_CUT_MARGIN = 1 << 17  # bytes; more than a safe cut needs to see on either side


class Encoded(NamedTuple):
    ids: np.ndarray
    lengths: np.ndarray  # of each text, in ids
    unknown: int = 0  # how many ids are the unknown token; only counted for a greedy tokenizer


class BatchEncoder(Protocol):
    def encode(self, batch: Batch) -> Encoded: ...

    def safe_cut_in(self, block: memoryview) -> int | None:
        """A position near the end where a text file can be parted without changing its ids."""


class GreedyEncoder:
    def __init__(
        self, tokenizer: GreedyTokenizerFast, split_special_tokens: bool, eos_id: int | None = None
    ) -> None:
        self.tokenizer, self.split_special_tokens = tokenizer, split_special_tokens
        self.eos_id = eos_id
        self.dtype = np.dtype("<u2" if len(tokenizer) <= 1 << 16 else "<i4")
        tokenizer.encode_arrays(["", ""])  # builds the tables once, and not in each thread

    def encode(self, batch: Batch) -> Encoded:
        if not len(batch.texts):
            return Encoded(np.empty(0, self.dtype), np.empty(0, np.int32))
        engine = self.tokenizer.engine
        ending = [] if batch.goes_on or self.eos_id is None else [self.eos_id]
        ids, starts = encode_texts(
            engine,
            batch.texts,
            self.split_special_tokens,
            after=ending,
            continues=batch.continues,
            threads=1 if batch.texts.size < _SHARED_BYTES else None,
            dtype=self.dtype,
        )
        unknown = 0
        if (unknown_id := engine.definition.unknown_id) is not None:
            unknown = int(np.count_nonzero(ids == unknown_id))
            unknown -= len(batch.texts) * (ending == [unknown_id])  # GPT-2 has one token for both
        return Encoded(ids, np.diff(starts).astype(np.int32), unknown)

    def safe_cut_in(self, block: memoryview) -> int | None:
        if (encoder := self.tokenizer.engine.encoder) is None:
            return None
        # The cut has to hold in the text as it will be encoded, with LF for CRLF.
        tail = np.frombuffer(block[-2 * _CUT_MARGIN :], np.uint8)
        returns = crlf_positions(tail)
        plain = np.delete(tail, returns) if len(returns) else tail
        if (cut := encoder.safe_cuts.first_after(plain.data, len(plain) // 2)) is None:
            return None
        returns_before = np.count_nonzero(returns - np.arange(len(returns)) < cut)
        return len(block) - len(tail) + cut + int(returns_before)


class OtherEncoder:
    """For any tokenizer of transformers, through its own call.

    A text file is parted at the end of a word, and only where that leaves the ids of the text
    around the cut as they were. The part after the cut is encoded behind `_LEAD_IN`, whose ids are
    dropped, so that it does not get the space that some tokenizers put at the start of a text.
    """

    _LEAD_IN, _CONTEXT, _MAX_TRIALS = "a", 512, 16
    _END_OF_WORD = re.compile(r"(?<=[^\W_])[ \n,.\u3002\uff0c]")

    def __init__(self, tokenizer: Any, split_special_tokens: bool) -> None:
        self.tokenizer = tokenizer
        self._options = {"add_special_tokens": False, "return_attention_mask": False}
        if not type(tokenizer).__name__.startswith("MistralCommon"):
            self._options["split_special_tokens"] = split_special_tokens
        elif not split_special_tokens:
            raise ValueError(
                "mistral-common never reads special tokens. Leave out --parse-special-tokens."
            )
        # The first call also settles the backend's options, which threads could not do together.
        self._lead_in_size = len(self._ids([self._LEAD_IN])[0])

    def _ids(self, texts: list[str], continues: bool = False) -> list[list[int]]:
        if continues:
            return [self._ids([self._LEAD_IN + texts[0]])[0][self._lead_in_size :]]
        return self.tokenizer(texts, verbose=False, **self._options)["input_ids"] if texts else []

    def encode(self, batch: Batch) -> Encoded:
        rows = self._ids(batch.texts.strings(), batch.continues)
        ids = np.fromiter(chain.from_iterable(rows), np.int32)
        return Encoded(ids, np.fromiter(map(len, rows), np.int32))

    def safe_cut_in(self, block: memoryview) -> int | None:
        tail, size = str(block[-_CUT_MARGIN:], "utf-8", "surrogateescape"), self._CONTEXT
        for end in islice(
            self._END_OF_WORD.finditer(tail, size, len(tail) - size), self._MAX_TRIALS
        ):
            at = end.start()
            left, right = (
                part.encode(errors="replace").decode().replace("\r\n", "\n")
                for part in (tail[at - size : at], tail[at : at + size])
            )
            before, together = self._ids([left, left + right])
            if before + self._ids([right], continues=True)[0] == together:
                return len(block) - len(tail[at:].encode(errors="surrogateescape"))
        return None
