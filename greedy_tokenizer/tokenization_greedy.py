"""`GreedyTokenizer`, and the entry module of saved folders for it."""

from tokenizers import Tokenizer
from transformers import PreTrainedTokenizer
from transformers.convert_slow_tokenizer import SLOW_TO_FAST_CONVERTERS, Converter

from .base import GreedyBase
from .lexicon import Matcher


def _sam_matcher() -> type[Matcher]:
    from .sam_matcher import SamMatcher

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
        return self.original_tokenizer._state.current().plan.build()


GreedyTokenizer.register_for_auto_class()
SLOW_TO_FAST_CONVERTERS[GreedyTokenizer.__name__] = GreedyConverter

# transformers 4 copies only the modules that the entry module names, and finds them by their
# import lines. Nothing runs these.
_TRAVELLING = """
from .added_tokens import *
from .arrays import *
from .arrow import *
from .backend import *
from .backend_edits import *
from .backend_model import *
from .char_table import *
from .compiled_lists import *
from .compiling import *
from .components import *
from .decoding import *
from .definition import *
from .encoder import *
from .engine import *
from .files import *
from .hub import *
from .inspection import *
from .jobs import *
from .kernel import *
from .lists import *
from .loading import *
from .methods_encoding import *
from .methods_template import *
from .methods_vocabulary import *
from .mocking import *
from .offsets import *
from .output import *
from .pieces import *
from .prefix_space import *
from .python_regex import *
from .python_sources import *
from .request import *
from .saved_format import *
from .saving import *
from .screen import *
from .seams import *
from .sentencepiece_source import *
from .settings import *
from .shaping import *
from .short_calls import *
from .sources import *
from .spelling import *
from .state import *
from .stock_calls import *
from .stream import *
from .template import *
from .text_steps import *
from .threads import *
from .tokenization_greedy_fast import *
from .training import *
from .trie_regex import *
from .trie_table import *
from .unknowns import *
from .vocab_files import *
from .vocabulary import *
from .word_marks import *
from .word_splitting import *
"""
