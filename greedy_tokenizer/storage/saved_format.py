"""A definition as `tokenizer.json` and a manifest in `tokenizer_config.json`, and back."""

import hashlib
import json
from dataclasses import replace
from typing import Any

from ..backend.model import SPARE, WORD_END
from ..backend.plan import BackendPlan, is_ours, noted_ids, own_sections
from ..definition.adding import with_tokens_at
from ..definition.components import Document, Sections, Step, sections_of, stock_tokenizer
from ..definition.definition import Added, Definition, added_in
from ..definition.spelling import NAME_MARK, to_byte_level
from ..definition.vocabulary import Vocabulary, WordRule, check_id, tokens_by_id
from ..matching.lexicon import lexicon_of
from .settings import MANIFEST
from .stand_ins import ordinary_roles, with_stand_ins

FORMAT_VERSION = 3

Manifest = dict[str, Any]

# What version 2 added, with the values that a folder of version 1 stands for.
_SINCE_VERSION_2: Manifest = {
    "stand_ins": [],
    "retired": [],
    "drops_unknown": False,
    "source_words": None,
    "target_post_processor": None,
}


class NewerFormatError(ValueError):
    """A folder was saved by a later release, in a format that this one cannot read."""


def saved_form(
    definition: Definition, settings: dict[str, Any]
) -> tuple[BackendPlan, dict[str, Any]]:
    """The plan of `tokenizer.json`, and the settings as `tokenizer_config.json` must have them."""
    ordinary = ordinary_roles(definition, settings)
    plan = BackendPlan(definition, set(ordinary.values()) - definition.added.keys())
    names = {
        text: plan.names[i] if i in plan.stand_ins else definition.tokens[i]
        for text, i in ordinary.items()
    }
    # The stock class would make a token special if the config both lists it and gives it a role.
    listed = sorted(definition.added.keys() - ordinary.values())
    return plan, with_stand_ins(settings, names) | {
        "added_tokens_decoder": {str(i): definition.added[i]._asdict() for i in listed},
        MANIFEST: _manifest(plan, {name: text for text, name in names.items()}),
    }


def _manifest(plan: BackendPlan, ordinary: dict[str, str]) -> Manifest:
    definition, vocabulary = plan.definition, plan.definition.vocabulary
    guesses = tokens_named(plan.names, vocabulary.words, plan.matching_steps)
    return {
        "format_version": FORMAT_VERSION,
        "spelling": vocabulary.spelling,
        "vocab_size": len(vocabulary.tokens),
        "words": vocabulary.words._asdict(),
        "respelled": {str(i): t for i, t in enumerate(vocabulary.tokens) if t != guesses[i]},
        "ordinary_tokens": ordinary,
        "stand_ins": plan.stand_ins,
        "retired": sorted(definition.retired),
        "drops_unknown": definition.drops_unknown,
        "source_words": definition.source_words,
        "target_post_processor": definition.target_post_processor,
        "sha256": _checksum(plan.names, plan.matching_steps),
    }


def ordinary_texts(definition: Definition, manifest: Manifest) -> dict[str, str]:
    """By its saved name, the text of each role that is no special token."""
    saved = manifest["ordinary_tokens"]
    if manifest["format_version"] == 1:
        return {name: definition.text_of(check_id(definition.id_of(name))) for name in saved}
    return dict(saved)


def tokens_named(names: list[str], words: WordRule, matching: list[Step]) -> list[str]:
    for step in matching:
        if step.get("prepend_scheme") == "never":
            names = [name.replace(step["replacement"], " ") for name in names]
    names = [name.removeprefix(NAME_MARK) for name in names]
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
        raise NewerFormatError(
            f"this tokenizer was saved in format version {version}, and this greedy_tokenizer "
            f"reads up to version {FORMAT_VERSION}. Upgrade greedy-tokenizer."
        )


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
        return with_tokens_at(definition, added_in(document))

    names = tokens_by_id(model["vocab"]) if isinstance(model["vocab"], dict) else []
    if manifest is None:
        manifest = _guess_manifest(document, names, sections, matching)
    elif manifest["sha256"] != _checksum(names, matching):
        raise ValueError(
            "its vocabulary is not the one that tokenizer_config.json describes: one of the two "
            "files was edited, or comes from another tokenizer"
        )
    if manifest["format_version"] == 1:
        manifest = manifest | _SINCE_VERSION_2
    words = WordRule(**manifest["words"])
    tokens = tokens_named(names, words, matching)[: manifest["vocab_size"]]
    for token_id, token in manifest["respelled"].items():
        tokens[int(token_id)] = token
    vocabulary = Vocabulary(tuple(tokens), manifest["spelling"], words)
    source_words, target = manifest["source_words"], manifest["target_post_processor"]
    stock_tokenizer(None, pre_tokenizer=source_words or [], post_processor=target or [])
    definition = Definition(
        vocabulary,
        unknown_id=model["vocab"].get(model["unk_token"]),
        retired=frozenset(map(check_id, manifest["retired"])),
        drops_unknown=bool(manifest["drops_unknown"]),
        source_words=source_words,
        target_post_processor=target,
        **sections,
    )
    added = added_in(document)
    _check_added_ids(added, names)
    added = {i: token for i, token in added.items() if i not in manifest["stand_ins"]}
    definition = replace(definition, added=added)
    if manifest["format_version"] < 3:
        definition = _without_matching_special_tokens(definition)
    if str(model["unk_token"]).startswith(NAME_MARK) and lexicon_of(definition).covers_all_text:
        definition = replace(definition, unknown_id=None)  # see `BackendModel.model`
    return definition


def _without_matching_special_tokens(definition: Definition) -> Definition:
    """Before version 3, matching gave no special token. Text that had other ids keeps them."""
    has_words = definition.vocabulary.words.kind != "none"
    matched = definition.special_ids - definition.added_texts.keys()
    retired = {i for i in matched if has_words or definition.can_spell_out(i)}
    return replace(definition, retired=definition.retired | retired)


def _check_added_ids(added: dict[int, Added], names: list[str]) -> None:
    # `tokenizers` ignores the ids in the file, so they must be the ones that it will give.
    ids, next_id = dict(zip(names, range(len(names)), strict=True)), len(names)
    for token_id, token in added.items():
        expected = ids.get(token.content, next_id)
        next_id += expected == next_id
        if token_id != expected:
            raise ValueError(f"the added token {token.content!r} has id {token_id}, not {expected}")


def _guess_manifest(
    document: Document, names: list[str], own: Sections, matching: list[Step]
) -> Manifest:
    """For a `tokenizer.json` on its own. The ids are the same; a few spellings may not be."""
    in_bytes = any(step["type"] == "ByteLevel" for step in own["pre_tokenizer"])
    if document["model"]["type"] == "WordPiece" or any(WORD_END in name[:2] for name in names):
        raise ValueError(
            "it marks parts of words, so it needs its tokenizer_config.json: load the folder"
        )
    drops_unknown = matching[0].get("invert", False)
    as_text = noted_ids("text", matching) if in_bytes else []
    return _SINCE_VERSION_2 | {
        "format_version": FORMAT_VERSION,
        "spelling": "byte-level" if in_bytes else "text",
        "vocab_size": len(names),
        "words": {
            "kind": "none"
            if drops_unknown or matching[0].get("behavior") == "Isolated"
            else "whole"
        },
        "drops_unknown": drops_unknown,
        "respelled": {i: to_byte_level(names[i].encode()) for i in as_text},
        "stand_ins": [
            i for i, token in added_in(document).items() if token.content[0] == NAME_MARK
        ],
        "retired": noted_ids("retired", matching),
    }
