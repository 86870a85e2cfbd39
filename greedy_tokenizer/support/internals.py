"""All that we use of other libraries without their promise, so that there is one place to mend."""

import ctypes
from typing import Any

from transformers import BatchEncoding, PreTrainedTokenizerFast


def shared_part(handle: Any) -> bytes:
    """Equal for two handles of one `tokenizers` component, as long as one of them is kept.

    Each read of `backend.model` makes a new handle, and the only public way to compare two is to
    write out the whole vocabulary. The first bytes of a handle hold the address of what it shares.
    """
    return ctypes.string_at(id(handle) + object.__basicsize__, 16)


def batch_encoding(data: dict[str, Any], encodings: Any, texts: int | None) -> BatchEncoding:
    """Its constructor takes longer than encoding a short text does."""
    result = object.__new__(BatchEncoding)
    result.data, result._encodings, result._n_sequences = data, encodings, texts
    return result


def call_as_stock_class(tokenizer: Any, backend: Any, *texts: Any, **options: Any) -> BatchEncoding:
    twin = object.__new__(PreTrainedTokenizerFast)
    twin.__dict__.update(tokenizer.__dict__, _tokenizer=backend)
    return twin(*texts, **options)


def length_strategies(tokenizer: Any, options: dict[str, Any]) -> tuple[Any, Any, Any]:
    """How to pad, how to truncate, and to what length, with transformers' own checks."""
    return tokenizer._get_padding_truncation_strategies(**options)[:3]


def warn_of_length(
    tokenizer: Any, length: int, limit: int | None = None, verbose: bool = True
) -> None:
    tokenizer._eventual_warn_about_too_long_sequence(range(length), limit, verbose)
