"""`GreedyTokenizerFast`, and the entry module of saved folders for it."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np
from tokenizers import Tokenizer
from transformers import PreTrainedTokenizerFast

from .arrow import is_arrow, utf8_views
from .base import GreedyBase
from .components import stock_tokenizer
from .lexicon import Ids, Matcher, Positions
from .request import InputTypeError, Request
from .stock_calls import explain, stock_encodings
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
        if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
            raise InputTypeError(f"texts must be a list of strings, not {type(texts).__name__}")
        engine, in_arrow = self._state.current(), is_arrow(texts)
        listed: list[Any] = utf8_views(texts) if in_arrow else list(texts)
        split = self.split_special_tokens if split_special_tokens is None else split_special_tokens

        def strings() -> list[Any]:
            return [str(view, "utf-8") for view in listed] if in_arrow else listed

        try:
            if engine.encoder is not None:
                edges = (
                    (engine.template.before, engine.template.after) if add_special_tokens else ()
                )
                return engine.encoder.encode(listed, split, *edges)[:2]
            if not all(isinstance(text, str) for text in strings()):
                raise InputTypeError("texts must be a list of strings")
            request = Request([strings()], True, add_special_tokens, split)
            rows = [encoding.ids for encoding in stock_encodings(engine, request)]
            return np.fromiter(chain.from_iterable(rows), np.int32), np.cumsum([0, *map(len, rows)])
        except Exception as error:
            explain(error, engine, split, texts=strings())


GreedyTokenizerFast.register_for_auto_class()

# transformers 4 copies only the modules that the entry module names, and finds them by their
# import lines. Nothing runs these.
_TRAVELLING = """
from .added_tokens import *
from .backend import *
from .backend_edits import *
from .compiling import *
from .decoding import *
from .definition import *
from .encoder import *
from .engine import *
from .files import *
from .hub import *
from .inspection import *
from .lists import *
from .loading import *
from .methods_encoding import *
from .methods_template import *
from .methods_vocabulary import *
from .mocking import *
from .offsets import *
from .output import *
from .prefix_space import *
from .python_sources import *
from .sam_matcher import *
from .saved_format import *
from .saving import *
from .seams import *
from .sentencepiece_source import *
from .settings import *
from .shaping import *
from .sources import *
from .spelling import *
from .state import *
from .stream import *
from .template import *
from .text_steps import *
from .threads import *
from .training import *
from .trie_regex import *
from .unknowns import *
from .vocab_files import *
from .vocabulary import *
from .word_splitting import *
"""
