"""Trains a vocabulary for greedy matching, by matching.

Text flows through `texts` (to one stream of UTF-8), `sampling`, `runs` (what is distinct in the
sample) and `learning`, which calls on `counting`. `word_rule` says what may be a token.
"""

from .trainer import train

__all__ = ["train"]
