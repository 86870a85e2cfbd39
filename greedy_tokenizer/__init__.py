"""Hugging Face tokenizers that always take the longest token that matches."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .version import __version__ as __version__

if TYPE_CHECKING:
    from .classes.fast import GreedyTokenizerFast
    from .classes.slow import GreedyTokenizer
    from .completion import PrefixLogitsProcessor, complete
    from .corpus.reader import read_corpus
    from .storage.saved_format import NewerFormatError
    from .training import extend_embeddings, train

_MODULES = {
    "GreedyTokenizer": ".classes.slow",
    "GreedyTokenizerFast": ".classes.fast",
    "NewerFormatError": ".storage.saved_format",
    "PrefixLogitsProcessor": ".completion",
    "complete": ".completion",
    "extend_embeddings": ".training",
    "read_corpus": ".corpus.reader",
    "train": ".training",
}
__all__ = [
    "GreedyTokenizer",
    "GreedyTokenizerFast",
    "NewerFormatError",
    "PrefixLogitsProcessor",
    "complete",
    "extend_embeddings",
    "read_corpus",
    "train",
]


def __getattr__(name: str) -> Any:
    # Importing transformers takes seconds, which `greedy-tokenizer --help` should not pay.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)
