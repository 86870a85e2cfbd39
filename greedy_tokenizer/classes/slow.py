"""`GreedyTokenizer`, which compiles nothing."""

from tokenizers import Tokenizer
from transformers import PreTrainedTokenizer
from transformers.convert_slow_tokenizer import SLOW_TO_FAST_CONVERTERS, Converter

from ..matching.lexicon import Matcher
from ..matching.sam import SamMatcher
from .base import GreedyBase


def _sam_matcher() -> type[Matcher]:
    return SamMatcher


class GreedyTokenizer(GreedyBase, PreTrainedTokenizer):
    """Always takes the longest token that matches. Runs on `general-sam`, and compiles nothing.

    >>> GreedyTokenizer(vocab=["a", "b", "ab", "abc"]).tokenize("abab")
    ['ab', 'ab']
    """

    _matcher = _sam_matcher
    _has_encodings = False


class GreedyConverter(Converter):
    def converted(self) -> Tokenizer:
        return self.original_tokenizer.engine.plan.build()


GreedyTokenizer.register_for_auto_class()
SLOW_TO_FAST_CONVERTERS[GreedyTokenizer.__name__] = GreedyConverter
