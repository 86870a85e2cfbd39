"""A definition as `tokenizer.json` and a manifest in `tokenizer_config.json`, and back."""

import hashlib
import json
from dataclasses import replace
from typing import Any

from ..spec.components import SECTIONS, Document, Sections, Step, steps_of, stock_tokenizer
from ..spec.definition import Added, Definition
from ..spec.vocabulary import Vocabulary, WordRule, check_id, tokens_by_id
from ..stock.backend import BackendPlan, is_ours, own_sections, retired_in
from ..stock.model import SPARE, WORD_END

FORMAT_VERSION = 2
MANIFEST = "greedy_tokenizer"  # its key in tokenizer_config.json

Manifest = dict[str, Any]

# What version 2 added, with the values that a folder of version 1 stands for.
_SINCE_VERSION_2: Manifest = {"retired": [], "source_words": None, "target_post_processor": None}


def manifest_of(plan: BackendPlan, special_tokens: list[str]) -> Manifest:
    definition, vocabulary = plan.definition, plan.definition.vocabulary
    guesses = _tokens_named(plan.names, vocabulary.words)
    special = {token.content for token in definition.added.values() if token.special}
    return {
        "format_version": FORMAT_VERSION,
        "spelling": vocabulary.spelling,
        "vocab_size": len(vocabulary.tokens),
        "words": vocabulary.words._asdict(),
        "respelled": {str(i): t for i, t in enumerate(vocabulary.tokens) if t != guesses[i]},
        "ordinary_tokens": [
            t for t in special_tokens if t not in special and definition.id_of(t) is not None
        ],
        "retired": sorted(definition.retired),
        "source_words": definition.source_words,
        "target_post_processor": definition.target_post_processor,
        "sha256": _checksum(plan.names, plan.matching_steps),
    }


def _tokens_named(names: list[str], words: WordRule) -> list[str]:
    if words.kind == "suffix":
        names = [name[1:] + words.affix if name[:1] == WORD_END else name for name in names]
    return [name.rpartition(SPARE)[0] if SPARE in name else name for name in names]


def _checksum(names: list[str], matching: list[Step]) -> str:
    patterns = [step.get("pattern") for step in matching]
    return hashlib.sha256(json.dumps([names, patterns]).encode()).hexdigest()


def check_version(manifest: Any) -> None:
    version = manifest.get("format_version") if isinstance(manifest, dict) else None
    if type(version) is not int or version < 1:
        raise ValueError(f"tokenizer_config.json has no valid {MANIFEST}.format_version")
    if version > FORMAT_VERSION:
        raise ValueError(
            f"this tokenizer was saved in format version {version}, and this greedy_tokenizer "
            f"reads up to version {FORMAT_VERSION}. Upgrade greedy-tokenizer."
        )


def sections_of(document: Document) -> Sections:
    return {section: steps_of(section, document.get(section)) for section in SECTIONS}


def added_in(document: Document) -> dict[int, Added]:
    return {token["id"]: Added.of(token) for token in document.get("added_tokens") or []}


def is_greedy(document: Document) -> bool:
    """Whether it was written by this package or by `tokenizers-gt`."""
    steps = sections_of(document)["pre_tokenizer"]
    return document["model"].get("type") == "GreedyTokenizer" or any(map(is_ours, steps))


def read_greedy(document: Document, manifest: Manifest | None) -> Definition:
    sections, matching = own_sections(sections_of(document))
    stock_tokenizer(None, **sections)  # so that a damaged step fails now, not at the first call
    model = document["model"]
    if model["type"] == "GreedyTokenizer":
        plain = Definition.plain(Vocabulary(tuple(model["vocab"]), "text"))
        sections["pre_tokenizer"] += plain.pre_tokenizer
        sections["decoder"] = plain.decoder
        definition = replace(plain, unknown_id=model.get("unk_token_id"), **sections)
        return definition.with_tokens_at(added_in(document))

    names = tokens_by_id(model["vocab"]) if isinstance(model["vocab"], dict) else []
    if manifest is None:
        manifest = _guess_manifest(names, sections, matching)
    elif manifest["sha256"] != _checksum(names, matching):
        raise ValueError(
            "its vocabulary is not the one that tokenizer_config.json describes: one of the two "
            "files was edited, or comes from another tokenizer"
        )
    if manifest["format_version"] == 1:
        manifest = manifest | _SINCE_VERSION_2
    words = WordRule(**manifest["words"])
    tokens = _tokens_named(names, words)[: manifest["vocab_size"]]
    for token_id, token in manifest["respelled"].items():
        tokens[int(token_id)] = token
    vocabulary = Vocabulary(tuple(tokens), manifest["spelling"], words)
    source_words, target = manifest["source_words"], manifest["target_post_processor"]
    stock_tokenizer(None, pre_tokenizer=source_words or [], post_processor=target or [])
    definition = Definition(
        vocabulary,
        unknown_id=model["vocab"].get(model["unk_token"]),
        retired=frozenset(map(check_id, manifest["retired"])),
        source_words=source_words,
        target_post_processor=target,
        **sections,
    )
    return _with_added(definition, added_in(document), names)


def _with_added(definition: Definition, added: dict[int, Added], names: list[str]) -> Definition:
    # `tokenizers` ignores the ids in the file, so they must be the ones that it will give.
    ids, next_id = dict(zip(names, range(len(names)), strict=True)), len(names)
    for token_id, token in added.items():
        expected = ids.get(token.content, next_id)
        next_id += expected == next_id
        if token_id != expected:
            raise ValueError(f"the added token {token.content!r} has id {token_id}, not {expected}")
    return replace(definition, added=added)


def _guess_manifest(names: list[str], sections: Sections, matching: list[Step]) -> Manifest:
    """For a `tokenizer.json` on its own. The ids are the same; a few spellings may not be."""
    in_bytes = any(step["type"] == "ByteLevel" for step in sections["pre_tokenizer"])
    if any(name[:1] == WORD_END for name in names):
        raise ValueError(
            "it marks word ends, so it needs its tokenizer_config.json: load the folder"
        )
    return _SINCE_VERSION_2 | {
        "format_version": FORMAT_VERSION,
        "retired": retired_in(matching),
        "spelling": "byte-level" if in_bytes else "text",
        "vocab_size": len(names),
        "words": {"kind": "none" if matching[0]["behavior"] == "Isolated" else "whole"},
        "respelled": {},
    }
