"""Reads a tokenizer that is to be mocked from its `tokenizer.json`."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from tokenizers import Tokenizer

from ..backend.plan import own_sections
from ..definition.components import Document, Step, sections_of
from ..definition.definition import Definition, added_in
from ..definition.vocabulary import Vocabulary, WordRule, tokens_by_id
from ..storage.saved_format import is_greedy, read_greedy


@dataclass(frozen=True)
class Source:
    definition: Definition  # with the source's own spelling and word splitting
    settings: dict[str, Any] = field(default_factory=dict)
    is_greedy: bool = False
    # The ids that the source itself gives a text, without a template. None if it is greedy.
    encode: Callable[[str], list[int]] | None = None
    # Only the vocabulary of a BPE tokenizer, as in a tiktoken file. Its own ids cannot be known.
    is_bare_bpe: bool = False


class RefusalError(ValueError):
    """A source cannot be mocked faithfully."""


def refusal(part: str) -> RefusalError:
    return RefusalError(
        f"cannot mock this tokenizer faithfully: {part}. If you can do without that part, mock "
        "its backend_tokenizer, or pass its vocabulary alone as vocab=."
    )


def source_of_document(document: Document, manifest: dict[str, Any] | None = None) -> Source:
    if is_greedy(document):
        return _with_unknown(read_greedy(document, manifest), is_greedy=True)
    model = document["model"]
    sections, _ = own_sections(sections_of(document))
    if any(step["type"] == "ByteLevel" for step in sections["normalizer"]):
        raise refusal("its ByteLevel normalizer is followed by other steps")
    mappings = sum(step["type"] == "ByteLevel" for step in sections["pre_tokenizer"])
    if mappings > 1:
        raise refusal("its pre-tokenizer has more than one ByteLevel step")

    kind = model.get("type") or _untyped_kind(model)
    if kind == "Unigram":
        tokens, unknown_id = [token for token, _ in model["vocab"]], model.get("unk_id")
    elif kind in ("BPE", "WordPiece", "WordLevel"):
        tokens, unknown_id = (
            tokens_by_id(model["vocab"]),
            model["vocab"].get(model.get("unk_token")),
        )
    else:
        raise refusal(f"its model is of the unknown type {kind}")
    words = _word_rule(kind, model)
    vocabulary = Vocabulary(tuple(tokens), "byte-level" if mappings else "text", words)
    definition = Definition(
        vocabulary,
        added_in(document),
        unknown_id,
        retired=_idle_bytes(vocabulary, bool(model.get("byte_fallback"))),
        drops_unknown=kind == "BPE" and words.kind == "none" and model.get("unk_token") is None,
        **sections,
    )
    return replace(_with_unknown(definition), encode=_stock_encoding(document))


def _stock_encoding(document: Document) -> Callable[[str], list[int]]:
    @cache
    def backend() -> Tokenizer:
        return Tokenizer.from_str(json.dumps(document | {"truncation": None, "padding": None}))

    return lambda text: backend().encode(text, add_special_tokens=False).ids


def _with_unknown(definition: Definition, is_greedy: bool = False) -> Source:
    unknown_id = definition.unknown_id
    settings = {} if unknown_id is None else {"unk_token": definition.tokens[unknown_id]}
    return Source(definition, settings, is_greedy)


def _untyped_kind(model: Step) -> str:
    """Files from before tokenizers 0.10 do not name their model."""
    signs = {"merges": "BPE", "unk_id": "Unigram", "max_input_chars_per_word": "WordPiece"}
    return next((kind for key, kind in signs.items() if key in model), "WordLevel")


def _word_rule(kind: str, model: Step) -> WordRule:
    prefix, suffix = model.get("continuing_subword_prefix"), model.get("end_of_word_suffix")
    if prefix and suffix:
        raise refusal(f"its model has both the word prefix {prefix!r} and the suffix {suffix!r}")
    if kind == "WordPiece":
        return WordRule("prefix", prefix or "", model["max_input_chars_per_word"])
    if prefix or suffix:
        return WordRule("prefix", prefix) if prefix else WordRule("suffix", suffix or "")
    return WordRule("whole" if kind == "WordLevel" else "none")


def _idle_bytes(vocabulary: Vocabulary, falls_back: bool) -> frozenset[int]:
    """The byte pieces, such as `<0x41>`, of a model that never falls back to them."""
    if vocabulary.spelling == "byte-level":
        return frozenset()
    if falls_back and vocabulary.words.kind != "none":
        raise refusal("its model has byte fallback together with a word prefix or suffix")
    if vocabulary.needs_byte_backend:
        raise refusal("its model has pieces for some of the bytes, but not for all")
    if falls_back or vocabulary.words.kind != "none":
        return frozenset()
    return vocabulary.byte_token_ids
