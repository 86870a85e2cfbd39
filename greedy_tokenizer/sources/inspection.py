"""Reads any Hugging Face tokenizer as a source, and checks the reading against the original."""

import json
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Any

from tokenizers import Tokenizer
from transformers import PreTrainedTokenizerBase
from transformers.convert_slow_tokenizer import SLOW_TO_FAST_CONVERTERS, convert_slow_tokenizer

from ..encoding.decoding import Decoder
from ..spec.components import STRIP_SPACES, Document, replace_text, stock_tokenizer
from ..spec.definition import Definition
from ..spec.spelling import from_byte_level
from ..storage.saved_format import MANIFEST, read_greedy
from ..storage.settings import NAMED, settings_of
from .documents import Source, refusal, source_of_document
from .python_classes import plain_ids, source_of_python

_PROBES = (
    "Hello, world! It isn't 2024 .",
    "THE  QUICK BROWN FOX",
    "tabs\tand\nnew lines",
    "Café naïve ﬁn Ünï",
    "Привет мир 你好，世界",
)


def inspect_tokenizer(tokenizer: Any) -> Source:
    if isinstance(tokenizer, Tokenizer):
        return source_of_document(_document(tokenizer))
    if not isinstance(tokenizer, PreTrainedTokenizerBase) and not hasattr(tokenizer, "get_vocab"):
        raise TypeError(
            f"mock_tokenizer needs a Hugging Face tokenizer, not {type(tokenizer).__name__}. For a "
            "repo or folder use from_other_pretrained, and for a file from_vocab_file."
        )
    backend = getattr(tokenizer, "backend_tokenizer", None)
    if backend is None and type(tokenizer).__name__ in SLOW_TO_FAST_CONVERTERS:
        backend = convert_slow_tokenizer(tokenizer)
        if hasattr(tokenizer, "added_tokens_decoder"):
            backend.add_tokens(
                [token for _, token in sorted(tokenizer.added_tokens_decoder.items())]
            )

    manifest = getattr(tokenizer, "init_kwargs", {}).get(MANIFEST)
    if backend is None:
        source = source_of_python(tokenizer)
        samples = [plain_ids(tokenizer, probe) for probe in _PROBES]
        _check_preparation(source.definition, samples, tokenizer.unk_token_id)
    else:
        document = _document(backend)
        source = (
            Source(read_greedy(document, manifest), {}, True)
            if manifest
            else source_of_document(document)
        )
        # Calling the tokenizer itself would reset its backend's truncation and padding.
        samples = [_backend_ids(backend, probe) for probe in _PROBES]
    definition = _with_checked_decoder(source.definition, tokenizer, samples)

    settings = source.settings | settings_of(tokenizer)
    settings |= {
        k: v for k, v in source.settings.items() if k in ("unk_token", "split_special_tokens")
    }
    settings["clean_up_tokenization_spaces"] = _cleans_up(tokenizer, samples)
    settings[NAMED] = {
        k: v for k, v in settings.get(NAMED, {}).items() if v in definition.added_ids
    }
    encode = None if source.is_greedy else partial(plain_ids, tokenizer)
    return Source(definition, settings, source.is_greedy, encode)


def _backend_ids(backend: Tokenizer, text: str) -> list[int]:
    try:
        encoding = backend.encode(text, add_special_tokens=False)
    except Exception:  # a small vocabulary without an unknown token
        return []
    return list(compress(encoding.ids, encoding.attention_mask))


def _cleans_up(tokenizer: Any, samples: list[list[int]]) -> bool:
    """transformers 5 ignores the setting for some models, so look at what it does."""
    for ids in samples:
        if " ." in tokenizer.decode(ids, clean_up_tokenization_spaces=False):
            return " ." not in tokenizer.decode(ids)
    return bool(getattr(tokenizer, "clean_up_tokenization_spaces", False))


def _document(backend: Tokenizer) -> Document:
    try:
        document: Document = json.loads(backend.to_str())
    except Exception as error:
        raise refusal(f"a part of its pipeline is Python code ({error})") from None
    return document


def _check_preparation(
    definition: Definition, samples: list[list[int]], unknown_id: int | None
) -> None:
    """The tokens that the source gives must spell the text that we would match."""
    stock = stock_tokenizer(
        None, normalizer=definition.normalizer, pre_tokenizer=definition.pre_tokenizer
    )
    pieces = definition.vocabulary.token_bytes
    for probe, ids in zip(_PROBES, samples, strict=True):
        if unknown_id in ids or definition.added.keys() & ids:
            continue
        text = stock.normalizer.normalize_str(probe) if stock.normalizer else probe
        if stock.pre_tokenizer:
            text = "".join(word for word, _ in stock.pre_tokenizer.pre_tokenize_str(text))
        ours = from_byte_level(text) if definition.vocabulary.needs_byte_backend else text.encode()
        if ours != b"".join(pieces[token_id] for token_id in ids):
            raise refusal(f"its Python code rewrites text such as {probe!r} before splitting it")


def _with_checked_decoder(
    definition: Definition, tokenizer: Any, samples: list[list[int]]
) -> Definition:
    candidates = [definition]
    words = definition.vocabulary.words
    if words.kind == "suffix":  # CLIP turns its suffix into spaces in Python
        steps = [*definition.decoder, replace_text(words.affix, " "), *STRIP_SPACES]
        candidates.append(replace(definition, decoder=steps))
    if any(step.get("cleanup") for step in definition.decoder):  # which BERT in Python leaves out
        steps = [
            step | {"cleanup": False} if "cleanup" in step else step for step in definition.decoder
        ]
        candidates.append(replace(definition, decoder=steps))
    known = [ids for ids in samples if not definition.added.keys() & ids]
    expected = [tokenizer.decode(ids, clean_up_tokenization_spaces=False) for ids in known]
    for candidate in candidates:
        if list(map(Decoder(candidate).decode, known)) == expected:
            return candidate
    raise refusal("its decoding is done by Python code that no stock decoder repeats")
