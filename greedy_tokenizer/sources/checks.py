"""Compares what was read from a source with what the source does, and refuses where they differ."""

import re
from contextlib import suppress
from dataclasses import replace
from inspect import signature
from itertools import groupby, islice
from typing import Any

from transformers import PreTrainedTokenizerBase

from ..definition.components import stock_tokenizer
from ..definition.definition import Definition
from ..definition.spelling import from_byte_level
from .decoders import cleans_up, with_observed_decoder
from .documents import Source, refusal
from .probing import has_target_mode, output_of, own_classes, plain_ids
from .templates import with_observed_templates

_PROBES = (
    "Hello, world! It isn't 2024 .",
    "THE  QUICK BROWN FOX",
    "tabs\tand\nnew lines",
    "Café naïve ﬁn Ünï",
    "Привет мир 你好，世界 🦩",
)
_USUAL_OUTPUTS = {"input_ids", "token_type_ids", "attention_mask"}

Samples = dict[str, list[int]]  # the source's ids for some texts


def check_calls(tokenizer: Any) -> None:
    """A mock would ignore the inputs, such as boxes or entities, that only this class takes."""
    usual = signature(PreTrainedTokenizerBase.__call__).parameters
    for kind in own_classes(tokenizer):
        taken = signature(vars(kind)["__call__"]).parameters if "__call__" in vars(kind) else {}
        others = [
            n for n, p in taken.items() if n not in usual and p.kind is p.POSITIONAL_OR_KEYWORD
        ]
        if others:
            raise refusal(f"its calls also take {', '.join(others)}")


def checked(source: Source, tokenizer: Any) -> Source:
    """The source with the templates and the decoding that the tokenizer is seen to have.

    `tokenizer` is a copy from `probing.borrowed`, which may be called and changed.
    """
    definition = source.definition
    texts = [_text_from_vocabulary(definition, tokenizer), *_PROBES]
    samples = _samples(tokenizer, texts)
    if not samples and not hasattr(tokenizer, "backend_tokenizer"):
        raise refusal("its Python code gives no ids for any text that was tried")
    if samples and not source.is_greedy:
        text = next(iter(samples))
        if others := output_of(tokenizer, text).keys() - _USUAL_OUTPUTS:
            raise refusal(f"its calls also give {', '.join(sorted(others))}")
        _check_text(source, samples, tokenizer.unk_token_id, "text")
        if has_target_mode(tokenizer):
            targets = _samples(tokenizer, texts, target=True)
            _check_text(source, targets, tokenizer.unk_token_id, "target text")
        definition = with_observed_templates(definition, tokenizer, text)
    rows = list(samples.values())
    settings = source.settings | {"clean_up_tokenization_spaces": cleans_up(tokenizer, rows)}
    definition = with_observed_decoder(definition, tokenizer, rows)
    return replace(source, definition=definition, settings=settings)


def _words_of(definition: Definition, texts: list[str]) -> list[list[str]]:
    """What matching would see of each text, by the stock components."""
    stock = stock_tokenizer(
        None, normalizer=definition.normalizer, pre_tokenizer=definition.pre_tokenizer
    )
    if stock.normalizer:
        texts = list(map(stock.normalizer.normalize_str, texts))
    if not stock.pre_tokenizer:
        return [[text] for text in texts]
    return [[word for word, _ in stock.pre_tokenizer.pre_tokenize_str(text)] for text in texts]


def _text_from_vocabulary(definition: Definition, tokenizer: Any) -> str:
    """For vocabularies, such as those of proteins, that know nothing of the other probes."""
    letters = (i for i, token in enumerate(definition.tokens) if token.lstrip("▁Ġ").isalpha())
    return " ".join(tokenizer.decode([token_id]).strip() for token_id in islice(letters, 3))


def _samples(tokenizer: Any, texts: list[str], target: bool = False) -> Samples:
    samples = {}
    for text in texts:
        with suppress(Exception):  # a small vocabulary without an unknown token
            samples[text] = plain_ids(tokenizer, text, target)
    return {text: ids for text, ids in samples.items() if ids and None not in ids}


def _check_text(source: Source, samples: Samples, unknown_id: int | None, what: str) -> None:
    """Refuses unless the source's tokens, joined, are the text that our pipeline would match."""
    definition, vocabulary = source.definition, source.definition.vocabulary
    doubtful = [
        text for text, ids in samples.items() if not source.encode or source.encode(text) != ids
    ]
    affix = vocabulary.words.affix.encode()
    spell = from_byte_level if vocabulary.needs_byte_backend else str.encode

    def pattern_of(token_id: int) -> bytes:
        if token_id in definition.added:
            return re.escape(definition.added[token_id].content.encode())
        if token_id in definition.retired or token_id >= len(vocabulary.tokens):
            return b"(?!)"
        return re.escape(vocabulary.token_bytes[token_id].replace(affix, b""))

    for text, words in zip(doubtful, _words_of(definition, doubtful), strict=True):
        runs = groupby(samples[text], {unknown_id, definition.unknown_id}.__contains__)
        parts = [b".+" if unknown else b"".join(map(pattern_of, ids)) for unknown, ids in runs]
        if not re.fullmatch(b"".join(parts), spell("".join(words)), re.DOTALL):
            raise refusal(f"its Python code rewrites {what} such as {text!r} before splitting it")
