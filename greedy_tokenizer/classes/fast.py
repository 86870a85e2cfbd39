"""`GreedyTokenizerFast`, which runs on the kernel."""

import warnings
from collections.abc import Iterable
from functools import cache
from typing import Any

from ..calls.encode_arrays import encode_listed, listed_texts
from ..definition.components import stock_tokenizer
from ..matching.lexicon import Ids, Positions
from ..matching.toolkit import Toolkit
from ..support.internals import PrivateBackend
from .base import GreedyBase
from .slow import GreedyTokenizer


@cache
def _kernel() -> Toolkit | None:
    """None without a numba that works: the stock backend gives the same ids."""
    try:
        from ..kernel.walk import KERNEL_TOOLKIT
    except Exception as error:
        cause = error.__cause__ or error
        if not (isinstance(cause, ModuleNotFoundError) and cause.name == "numba"):
            warnings.warn(
                f"greedy_tokenizer cannot use numba ({cause}), so it encodes with the stock "
                "backend, which gives the same ids far more slowly.",
                stacklevel=2,
            )
        return None
    return KERNEL_TOOLKIT


class GreedyTokenizerFast(GreedyBase, PrivateBackend):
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
        return encode_listed(engine, listed_texts(texts), split, *edges)
