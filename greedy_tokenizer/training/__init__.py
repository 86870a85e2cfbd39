"""Trains a vocabulary for greedy matching, by matching.

`trainer` sends the text through `texts` (to one stream of UTF-8) and `sampling`, and on to
`new_vocabulary` or `extending`. Both call `learning`, which is built on `runs` (the distinct words
of the sample), `counting` and `word_rule` (what may be a token).
"""

from .embeddings import extend_embeddings
from .trainer import train

__all__ = ["extend_embeddings", "train"]
