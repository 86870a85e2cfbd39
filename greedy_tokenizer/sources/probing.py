"""Calls the tokenizer that is to be mocked, and leaves it as it was."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..definition.components import SECTIONS
from ..support.internals import TARGET_SWITCH


@contextmanager
def borrowed(tokenizer: Any) -> Iterator[Any]:
    """A shallow copy to call. Calls change the shared backend's settings, so those are restored."""
    twin = object.__new__(type(tokenizer))  # `copy` would read a SentencePiece file again
    twin.__dict__.update(tokenizer.__dict__)
    if getattr(twin, "src_lang", None) and not getattr(twin, "tgt_lang", True):
        twin.tgt_lang = twin.src_lang  # as transformers 5 does at the first `text_target=`
    backend = getattr(tokenizer, "backend_tokenizer", None)
    if backend is None:
        yield twin
        return
    truncation, padding = backend.truncation, backend.padding
    parts = {name: getattr(backend, name) for name in (*SECTIONS, "encode_special_tokens")}
    if dropout := getattr(backend.model, "dropout", None):
        backend.model.dropout = None  # random splits could not be compared
    try:
        yield twin
    finally:
        if dropout:
            backend.model.dropout = dropout
        for name, part in parts.items():
            setattr(backend, name, part)
        if truncation:
            backend.enable_truncation(**truncation)
        if padding:
            backend.enable_padding(**padding)


def has_target_mode(tokenizer: Any) -> bool:
    """Whether `text_target=` can give other ids than `text=`."""
    return any(TARGET_SWITCH in vars(kind) for kind in own_classes(tokenizer))


def own_classes(tokenizer: Any) -> list[type]:
    """The tokenizer's class and its bases, without the bases that all tokenizers have."""
    return [
        kind
        for kind in type(tokenizer).__mro__
        if not kind.__module__.startswith(("transformers.tokenization_", "transformers.utils"))
    ][:-1]


def output_of(tokenizer: Any, *texts: str, target: bool = False, **options: Any) -> Any:
    if target:
        options |= zip(("text_target", "text_pair_target"), texts, strict=False)
    return tokenizer(*(() if target else texts), verbose=False, **options)


def plain_ids(tokenizer: Any, text: str, target: bool = False) -> list[int]:
    return list(output_of(tokenizer, text, target=target, add_special_tokens=False)["input_ids"])
