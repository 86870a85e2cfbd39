"""`GreedyTokenizerFast`, and the entry module of saved folders for it."""

from collections.abc import Iterable
from typing import Any

from tokenizers import Tokenizer
from transformers import PreTrainedTokenizerFast

from .arrays import encode_listed, listed_texts
from .base import GreedyBase
from .components import stock_tokenizer
from .lexicon import Ids, Matcher, Positions
from .tokenization_greedy import GreedyTokenizer


def _kernel() -> type[Matcher] | None:
    try:
        from .kernel import Kernel
    except ImportError:
        return None  # no numba: the stock backend gives the same ids
    return Kernel


class GreedyTokenizerFast(GreedyBase, PreTrainedTokenizerFast):
    """Always takes the longest token that matches. Runs on a kernel that numba compiles.

    >>> GreedyTokenizerFast(vocab=["a", "b", "ab", "abc"])("ababc").input_ids
    [2, 3]
    """

    slow_tokenizer_class = GreedyTokenizer
    _matcher = _kernel
    _has_encodings = True

    def _stock_arguments(self) -> dict[str, Any]:
        # The stock constructor copies and edits its backend, so it gets an empty one to play with.
        return {"tokenizer_object": stock_tokenizer()}

    @property
    def _tokenizer(self) -> Tokenizer:
        return self._state.lend() if self._is_built else self.__dict__.get("_tokenizer")

    @_tokenizer.setter
    def _tokenizer(self, backend: Tokenizer) -> None:
        if self._is_built:
            self._state.adopt(backend)
        else:
            self.__dict__["_tokenizer"] = backend

    def encode_arrays(
        self,
        texts: Iterable[str],
        add_special_tokens: bool = True,
        *,
        split_special_tokens: bool | None = None,
    ) -> tuple[Ids, Positions]:
        """The ids of all texts in one array: text `i` is `ids[starts[i]:starts[i + 1]]`.

        This is the fastest way to encode. `texts` may also be an Arrow array of strings.

        >>> GreedyTokenizerFast(vocab=["a", "b", "ab"]).encode_arrays(["aba", "b"])
        (array([2, 0, 1], dtype=int32), array([0, 2, 3]))
        """
        engine = self._state.current()
        split = self.split_special_tokens if split_special_tokens is None else split_special_tokens
        edges = (engine.template.before, engine.template.after) if add_special_tokens else ((), ())
        return encode_listed(engine, listed_texts(texts), split, *edges)


GreedyTokenizerFast.register_for_auto_class()

# transformers 4 copies only the modules that the entry module names, and finds them by their
# import lines. Nothing runs these.
_TRAVELLING = """
from .added_tokens import *
from .arrow import *
from .backend import *
from .backend_edits import *
from .backend_model import *
from .char_table import *
from .compiled_lists import *
from .compiling import *
from .decoding import *
from .definition import *
from .encoder import *
from .engine import *
from .files import *
from .hub import *
from .inspection import *
from .jobs import *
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
from .sam_matcher import *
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
from .training import *
from .trie_regex import *
from .trie_table import *
from .unknowns import *
from .vocab_files import *
from .vocabulary import *
from .word_marks import *
from .word_splitting import *
"""
