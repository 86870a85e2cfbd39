"""`GreedyTokenizerFast`, which runs on the kernel."""

import warnings
from collections.abc import Iterable
from functools import cache
from typing import Any

from transformers import PreTrainedTokenizerFast

from ..calls.encode_arrays import encode_texts
from ..definition.components import stock_tokenizer
from ..matching.lexicon import Ids, Positions
from ..matching.toolkit import Toolkit
from ..support.threads import fork_safe_lock
from .base import GreedyBase
from .slow import GreedyTokenizer, sam_toolkit

# A process that was forked in the middle of an import would wait for that import for ever.
_importing = fork_safe_lock()


@cache
def _kernel() -> Toolkit:
    try:
        with _importing:
            from ..kernel.walk import KERNEL_TOOLKIT
    except Exception as error:
        warnings.warn(
            f"greedy_tokenizer cannot use numba ({error}), so it matches as GreedyTokenizer does, "
            "with the same ids but far more slowly.",
            stacklevel=2,
        )
        return sam_toolkit()
    return KERNEL_TOOLKIT


class GreedyTokenizerFast(GreedyBase, PreTrainedTokenizerFast):
    """Always takes the longest token that matches. Runs on a kernel that numba compiles.

    >>> GreedyTokenizerFast(vocab=["a", "b", "ab", "abc"])("ababc").input_ids
    [2, 3]
    """

    slow_tokenizer_class = GreedyTokenizer
    _toolkit = staticmethod(_kernel)
    _has_encodings = True

    def _stock_arguments(self) -> dict[str, Any]:
        # The stock constructor copies and edits its backend, so it gets an empty one to play with.
        return {"tokenizer_object": stock_tokenizer()}

    @property
    def _tokenizer(self) -> Any:
        """Where the stock class keeps its backend. Ours is built when it is first asked for."""
        return self._state.backend() if self._is_built else vars(self).get("_tokenizer")

    @_tokenizer.setter
    def _tokenizer(self, backend: Any) -> None:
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
        engine = self.engine
        split = self.split_special_tokens if split_special_tokens is None else split_special_tokens
        edges = (engine.template.before, engine.template.after) if add_special_tokens else ((), ())
        return encode_texts(engine, texts, split, *edges)
