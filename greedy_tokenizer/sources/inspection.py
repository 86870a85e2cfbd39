"""Reads any Hugging Face tokenizer as a source."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from tokenizers import Tokenizer
from transformers import PreTrainedTokenizerBase

from ..storage.files import StrPath
from ..storage.settings import NAMED_ROLES, settings_of
from .backend_classes import source_of_backend, source_with_backend, source_with_converter
from .checks import check_calls, checked
from .class_settings import class_settings_of, language_tokens_of
from .documents import RefusalError, Source, refusal
from .probing import borrowed, plain_ids
from .python_classes import (
    source_with_bytes,
    source_with_characters,
    source_with_sentencepiece,
    source_with_tiktoken,
)

# Each gives None for a tokenizer of another family.
FAMILIES: list[Callable[[Any], Source | None]] = [
    source_with_backend,
    source_with_converter,
    source_with_tiktoken,
    source_with_sentencepiece,
    source_with_bytes,
    source_with_characters,
]


def load_other(name: StrPath, **kwargs: Any) -> Any:
    from transformers import AutoTokenizer  # only now, because it imports PyTorch

    # Left at None, transformers would ask at the terminal whether to run a repo's code.
    kwargs["trust_remote_code"] = bool(kwargs.get("trust_remote_code"))
    return AutoTokenizer.from_pretrained(name, **kwargs)


def inspect_tokenizer(tokenizer: Any) -> Source:
    if isinstance(tokenizer, Tokenizer):
        return source_of_backend(tokenizer)
    if not callable(tokenizer) or not hasattr(tokenizer, "get_vocab"):
        raise TypeError(
            f"mock_tokenizer needs a Hugging Face tokenizer, not {type(tokenizer).__name__}. For a "
            "repo or folder use from_other_pretrained, and for a file from_vocab_file."
        )
    check_calls(tokenizer)
    with borrowed(tokenizer) as twin:
        source = _first_faithful_reading(twin)
        source = replace(source, settings=_all_settings(source, twin))

    def encode(text: str) -> list[int]:
        with borrowed(tokenizer) as twin:
            return plain_ids(twin, text)

    return source if source.is_greedy else replace(source, encode=encode)


def _first_faithful_reading(tokenizer: Any) -> Source:
    failure = refusal(
        f"{type(tokenizer).__name__} splits text in Python code of its own (its _tokenize), "
        "not with tokenizers, tiktoken or SentencePiece, nor into bytes or characters"
    )
    for read in FAMILIES:
        try:
            if source := read(tokenizer):
                return checked(source, tokenizer)
        except ValueError as error:  # also for a vocabulary that we cannot hold
            failure = error if isinstance(error, RefusalError) else refusal(str(error))
            if read is not source_with_converter:  # which can miss what its class really does
                break
    raise failure


def _all_settings(source: Source, tokenizer: Any) -> dict[str, Any]:
    """The tokenizer's own settings, except where it was seen to behave differently."""
    seen = "unk_token", "split_special_tokens", "clean_up_tokenization_spaces"
    settings = source.settings | settings_of(tokenizer)
    settings |= {name: value for name, value in source.settings.items() if name in seen}
    named, added = settings.get(NAMED_ROLES, {}), source.definition.added_ids
    settings[NAMED_ROLES] = {role: token for role, token in named.items() if token in added}
    if not source.is_greedy:
        settings["origin"] = None  # an attribute of that name would not be ours
        roles = [*PreTrainedTokenizerBase.SPECIAL_TOKENS_ATTRIBUTES, *settings[NAMED_ROLES]]
        settings["source_settings"] = class_settings_of(tokenizer, roles) or None
        settings["language_tokens"] = language_tokens_of(tokenizer, source.definition)
    return settings
