"""`GreedyTokenizer`, which compiles nothing."""

from dataclasses import replace

from tokenizers import Tokenizer
from transformers import PreTrainedTokenizer
from transformers.convert_slow_tokenizer import SLOW_TO_FAST_CONVERTERS, Converter

from ..matching.sam import sam_or_search
from ..matching.toolkit import PYTHON_TOOLKIT, Toolkit
from .base import GreedyBase


def _sam_toolkit() -> Toolkit:
    return replace(PYTHON_TOOLKIT, matcher=sam_or_search)


class GreedyTokenizer(GreedyBase, PreTrainedTokenizer):
    """Always takes the longest token that matches. Runs on `general-sam`, and compiles nothing.

    >>> GreedyTokenizer(vocab=["a", "b", "ab", "abc"]).tokenize("abab")
    ['ab', 'ab']
    """

    _toolkit = _sam_toolkit
    _has_encodings = False


class GreedyConverter(Converter):
    def converted(self) -> Tokenizer:
        return self.original_tokenizer.engine.plan.build()


SLOW_TO_FAST_CONVERTERS[GreedyTokenizer.__name__] = GreedyConverter
