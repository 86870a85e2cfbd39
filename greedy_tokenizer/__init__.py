"""Hugging Face tokenizers that always take the longest token that matches."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .version import __version__ as __version__

if TYPE_CHECKING:
    from .classes.fast import GreedyTokenizerFast
    from .classes.slow import GreedyTokenizer
    from .training import train

__all__ = ["GreedyTokenizer", "GreedyTokenizerFast", "train"]


def __getattr__(name: str) -> Any:
    # Importing transformers takes seconds, which `greedy-tokenizer --help` should not pay.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(
        import_module(".training" if name == "train" else ".classes.fast", __name__), name
    )
