"""Says how good a trained vocabulary is."""

import numpy as np

from .sampling import BLOCK_BYTES, texts_in
from .trainer import Trained

_STEP = 1024 * BLOCK_BYTES


def summary(trained: Trained) -> dict[str, str]:
    return {"bytes per token": _bytes_per_token(trained), "unused ids": _unused_ids(trained)}


def _bytes_per_token(trained: Trained) -> str:
    if not (texts := trained.sample.held_out):
        return "not measured: there was too little text to hold any out"
    size = sum(len(text.encode()) for text in texts)
    ids, _ = trained.tokenizer.encode_arrays(texts)
    return f"{size / len(ids):.3f} on {size:,} bytes that were held out"


def _unused_ids(trained: Trained) -> str:
    tokenizer, blocks = trained.tokenizer, trained.sample.blocks
    unused = np.ones(len(tokenizer), bool)
    unused[tokenizer.all_special_ids] = False
    for start in range(0, len(blocks), _STEP):
        unused[tokenizer.encode_arrays(texts_in(blocks[start : start + _STEP]))[0]] = False
    return f"{unused.mean():.2%} on the training text"
