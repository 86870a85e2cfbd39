"""`GreedyTokenizer`, which compiles nothing."""

from dataclasses import replace

from tokenizers import Tokenizer
from transformers import PreTrainedTokenizer
from transformers.convert_slow_tokenizer import SLOW_TO_FAST_CONVERTERS, Converter

from ..matching.sam import sam_or_search
from ..matching.toolkit import PYTHON_TOOLKIT, Toolkit
from .base import GreedyBase


def sam_toolkit() -> Toolkit:
    return replace(PYTHON_TOOLKIT, matcher=sam_or_search)


class GreedyTokenizer(GreedyBase, PreTrainedTokenizer):
    """Always takes the longest token that matches. Runs on `general-sam`, and compiles nothing.

    >>> GreedyTokenizer(vocab=["a", "b", "ab", "abc"]).tokenize("abab")
    ['ab', 'ab']
    """

    _toolkit = sam_toolkit
    _has_encodings = False
    _BYPASSED = (
        *GreedyBase._BYPASSED,
        *("prepare_for_tokenization", "tokenize", "_tokenize", "prepare_for_model"),
        *("convert_tokens_to_ids", "_convert_token_to_id", "_convert_token_to_id_with_added_voc"),
        *("build_inputs_with_special_tokens", "create_token_type_ids_from_sequences"),
        *("get_special_tokens_mask", "num_special_tokens_to_add", "truncate_sequences"),
        *("pad", "_pad", "convert_ids_to_tokens", "_convert_id_to_token"),
        "convert_tokens_to_string",
    )


class GreedyConverter(Converter):
    def converted(self) -> Tokenizer:
        return self.original_tokenizer.engine.plan.build()


SLOW_TO_FAST_CONVERTERS[GreedyTokenizer.__name__] = GreedyConverter
