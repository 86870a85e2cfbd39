"""Compares what was read from a source with what the source does, and refuses where they differ."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from inspect import signature
from itertools import groupby, islice
from typing import Any

from transformers import PreTrainedTokenizerBase

from ..encoding.decoding import Decoder
from ..spec.components import (
    BYTE_FALLBACK,
    FUSE,
    STRIP_SPACES,
    Step,
    replace_regex,
    replace_text,
    stock_tokenizer,
)
from ..spec.definition import Definition
from ..spec.prefix_space import SENTENCEPIECE_SPACE
from ..spec.spelling import from_byte_level
from ..spec.template import Template
from .documents import Source, refusal
from .probing import has_target_mode, own_classes, plain_ids
from .templates import with_observed_templates

PROBES = (
    "Hello, world! It isn't 2024 .",
    "THE  QUICK BROWN FOX",
    "tabs\tand\nnew lines",
    "Café naïve ﬁn Ünï",
    "Привет мир 你好，世界 🦩",
)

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

    `tokenizer` is a borrowed one.
    """
    definition = source.definition
    texts = [_text_from_vocabulary(definition, tokenizer), *PROBES]
    samples = _samples(tokenizer, texts)
    if not source.is_greedy:
        _check_text(source, samples, tokenizer.unk_token_id, "text")
        if has_target_mode(tokenizer):
            targets = _samples(tokenizer, texts, target=True)
            _check_text(source, targets, tokenizer.unk_token_id, "target text")
        for text in islice(samples, 1):
            if others := tokenizer(text).keys() - {"input_ids", "token_type_ids", "attention_mask"}:
                raise refusal(f"its calls also give {', '.join(sorted(others))}")
            definition = with_observed_templates(definition, tokenizer, text)
    settings = source.settings | {"clean_up_tokenization_spaces": _cleans_up(tokenizer, samples)}
    definition = _with_checked_decoder(definition, tokenizer, samples)
    return replace(source, definition=definition, settings=settings)


def words_of(definition: Definition, texts: list[str]) -> list[list[str]]:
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
    if not samples and not hasattr(tokenizer, "backend_tokenizer"):
        plain_ids(tokenizer, texts[0], target)  # with nothing to compare, show its own error
    return {text: ids for text, ids in samples.items() if ids and None not in ids}


def _check_text(source: Source, samples: Samples, unknown_id: int | None, what: str) -> None:
    """The tokens that the source gives must spell the text that we would match."""
    definition, vocabulary = source.definition, source.definition.vocabulary
    doubtful = [
        text for text, ids in samples.items() if not source.encode or source.encode(text) != ids
    ]
    affix = vocabulary.words.affix.encode()

    def pattern_of(token_id: int) -> bytes:
        if token_id in definition.added:
            return re.escape(definition.added[token_id].content.encode())
        if token_id in definition.retired or token_id >= len(vocabulary.tokens):
            return b"(?!)"
        return re.escape(vocabulary.token_bytes[token_id].replace(affix, b""))

    for text, words in zip(doubtful, words_of(definition, doubtful), strict=True):
        spell = from_byte_level if vocabulary.needs_byte_backend else str.encode
        runs = groupby(
            samples[text], lambda token_id: token_id in (unknown_id, definition.unknown_id)
        )
        parts = [b".+" if unknown else b"".join(map(pattern_of, ids)) for unknown, ids in runs]
        if not re.fullmatch(b"".join(parts), spell("".join(words)), re.DOTALL):
            raise refusal(f"its Python code rewrites {what} such as {text!r} before splitting it")


def _cleans_up(tokenizer: Any, samples: Samples) -> bool:
    """transformers 5 ignores the setting for some models, so look at what it does."""
    for ids in samples.values():
        if " ." in tokenizer.decode(ids, clean_up_tokenization_spaces=False):
            return " ." not in tokenizer.decode(ids)
    return bool(getattr(tokenizer, "clean_up_tokenization_spaces", False))


def _with_checked_decoder(definition: Definition, tokenizer: Any, samples: Samples) -> Definition:
    unusual = {*definition.added, definition.unknown_id}
    rows = [row for ids in samples.values() if (row := [i for i in ids if i not in unusual])]
    template = Template(definition.post_processor)
    rows += [[*template.before, *ids, *template.after] for ids in rows[:1]]
    rows += [ids + ids[-1:] for ids in rows[:1]]  # speech models merge repeats
    if (space := definition.id_of(SENTENCEPIECE_SPACE)) is not None:
        rows += [[*ids, space] for ids in rows[:1]]
    tokenizer.clean_up_tokenization_spaces = False  # PLBart ignores the keyword
    options = {"skip_special_tokens": True, "clean_up_tokenization_spaces": False}
    expected = [tokenizer.decode(ids, **options) for ids in rows]
    for steps in _possible_decoders(definition, tokenizer):
        candidate = replace(definition, decoder=steps)
        decoder = Decoder(candidate)
        if [decoder.decode(ids, skip_special_tokens=True) for ids in rows] == expected:
            return candidate
    raise refusal("its decoding is done by Python code that no stock decoder repeats")


def _possible_decoders(definition: Definition, tokenizer: Any) -> Iterator[list[Step]]:
    """The decoder that was read, and what classes are known to make of theirs in Python."""
    steps, words = definition.decoder, definition.vocabulary.words
    yield steps
    if words.kind == "suffix":  # CLIP turns its suffix into spaces
        yield [*steps, replace_text(words.affix, " "), *STRIP_SPACES]
    yield [step | {"cleanup": False} if "cleanup" in step else step for step in steps]  # BERT
    for start in steps, [step for step in steps if step != BYTE_FALLBACK]:
        yield from (start, [*start, *STRIP_SPACES], [*start, FUSE, replace_regex(r"\A +", "")])
    yield [merging_repeats(str(tokenizer.pad_token or "")), *steps]


def merging_repeats(pad_token: str, delimiter: str = "|") -> Step:
    return {
        "type": "CTC",
        "cleanup": False,
        "pad_token": pad_token,
        "word_delimiter_token": delimiter,
    }
