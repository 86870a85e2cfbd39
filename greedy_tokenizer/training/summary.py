"""Says how good a trained vocabulary is."""

import math
from typing import Any

import numpy as np

from .sampling import BLOCK_BYTES, Sample, batches_in, texts_in
from .trainer import Trained

_BLOCKS_FOR_SPREAD = 1024


def summary(trained: Trained, base: Any) -> dict[str, str]:
    tokenizer, sample = trained.tokenizer, trained.sample
    return {
        "bytes per token": _bytes_per_token(tokenizer, sample, base),
        "unused ids": _unused_ids(tokenizer, sample, 0 if base is None else len(base)),
    }


def _bytes_per_token(tokenizer: Any, sample: Sample, base: Any) -> str:
    if not sample.held_out:
        return "not measured: there was too little text to hold any out"
    size, tokens = _sizes_and_tokens(tokenizer, sample.held_out).sum(axis=0)
    figure = f"{size / max(tokens, 1):.3f}"
    if base is not None:
        _, old_tokens = _sizes_and_tokens(base, sample.held_out).sum(axis=0)
        figure = f"{size / max(old_tokens, 1):.3f} before and {figure} after,"
    # Too few blocks may be held out to show how much blocks vary, so the training blocks tell that.
    others = _sizes_and_tokens(tokenizer, sample.blocks[: _BLOCKS_FOR_SPREAD * BLOCK_BYTES])
    shares = others / others.mean(axis=0)
    error = np.std(shares[:, 0] - shares[:, 1]) / math.sqrt(len(sample.held_out) / BLOCK_BYTES)
    return (
        f"{figure} on {size:,} bytes that were held out (±{2 * error:.1%} from one seed to another)"
    )


def _sizes_and_tokens(tokenizer: Any, blocks: bytearray) -> Any:
    """A row for each block: its bytes of text, and its tokens."""
    rows = []
    for start in range(0, len(blocks), BLOCK_BYTES):
        texts = texts_in(blocks[start : start + BLOCK_BYTES])
        rows.append((len("".join(texts).encode()), len(tokenizer.encode_arrays(texts, False)[0])))
    return np.array(rows)


def _unused_ids(tokenizer: Any, sample: Sample, first_new_id: int) -> str:
    unused = np.ones(len(tokenizer), bool)
    unused[tokenizer.all_special_ids] = False
    for texts in batches_in(sample.blocks):
        unused[tokenizer.encode_arrays(texts)[0]] = False
    of_what = " of the new ones" if first_new_id else ""
    return f"{unused[first_new_id:].mean():.2%}{of_what} on the training text"
