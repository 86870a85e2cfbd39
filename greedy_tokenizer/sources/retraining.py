"""Trains a new vocabulary for a definition, with the stock trainers."""

import json
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from tokenizers import models, trainers

from ..definition.adding import with_tokens
from ..definition.components import Step, metaspace, stock_tokenizer
from ..definition.definition import Added, Definition
from ..definition.spelling import ALPHABET, SENTENCEPIECE_SPACE, Spelling, byte_token
from ..definition.template import renumbered
from ..definition.vocabulary import Vocabulary, tokens_by_id
from ..storage.settings import ROLE_LIST, renamed_tokens, settings_of


def retrained_arguments(
    tokenizer: Any,
    texts: Iterable[Any],
    vocab_size: int,
    length: int | None,
    new_special_tokens: list[Any],
    new_names: dict[str, str],
    options: dict[str, Any],
) -> dict[str, Any]:
    """The constructor's keywords for `train_new_from_iterator`."""
    definition = tokenizer.engine.definition
    old = {token.content: token for _, token in sorted(definition.added.items()) if token.special}
    old |= {n: Added(n) for n in tokenizer.all_special_tokens if n not in definition.added_ids}
    special = [token._replace(content=new_names.get(name, name)) for name, token in old.items()]
    special += map(Added.given, new_special_tokens)
    settings = renamed_tokens(settings_of(tokenizer), new_names) | {"origin": {"kind": "trained"}}
    settings[ROLE_LIST] = [*settings.get(ROLE_LIST, []), *map(str, new_special_tokens)]
    trained = _trained(definition, texts, vocab_size, length, special, new_names, options)
    return {"vocab": trained, **settings}


def _trained(
    definition: Definition,
    texts: Iterable[Any],
    vocab_size: int,
    length: int | None,
    special: list[Added],
    new_names: dict[str, str],
    options: dict[str, Any],
) -> Definition:
    """`special` has the new tokenizer's special tokens, and `new_names` what they were called."""
    vocabulary, words = definition.vocabulary, definition.vocabulary.words
    reserved = [token.content for token in special]
    if vocabulary.needs_byte_backend:
        options = (
            {"initial_alphabet": list(ALPHABET)} | options if words.kind != "whole" else options
        )
    elif words.kind == "none" and vocabulary.byte_token_ids:
        reserved += map(byte_token, range(256))

    learner = stock_tokenizer(
        None, normalizer=definition.normalizer, pre_tokenizer=_with_words(definition)
    )
    if words.kind == "whole":
        learner.model, kind = models.WordLevel(), trainers.WordLevelTrainer
    else:
        learner.model, kind = models.BPE(), trainers.BpeTrainer
        affixes = {"prefix": "continuing_subword_prefix", "suffix": "end_of_word_suffix"}
        options = options | ({affixes[words.kind]: words.affix} if words.affix else {})
    trainer = kind(vocab_size=vocab_size, special_tokens=reserved, **options)
    learner.train_from_iterator(texts, trainer, length)

    tokens = tuple(tokens_by_id(json.loads(learner.to_str())["model"]["vocab"]))
    if len(tokens) <= len(reserved):
        raise ValueError(
            "training found no tokens: the iterator has no text, or vocab_size is too small"
        )
    spelling: Spelling = "byte-level" if vocabulary.needs_byte_backend else "text"
    learned = Vocabulary(tokens, spelling, words)
    trained = replace(
        definition,
        vocabulary=learned,
        added={},
        unknown_id=None,
        aliases=frozenset(),
        retired=frozenset(),
    )
    trained = with_tokens(trained, special)
    ids = {i: trained.id_of(new_names.get(name, name)) for i, name in enumerate(definition.tokens)}
    new_ids = {old: new for old, new in ids.items() if new is not None}
    template, target = (
        None if steps is None else renumbered(steps, new_ids, trained.tokens)
        for steps in (definition.post_processor, definition.target_post_processor)
    )
    return replace(trained, post_processor=template or [], target_post_processor=target)


def _with_words(definition: Definition) -> list[Step]:
    """Trainers count words: on whole texts they would be slow, and learn whole sentences."""
    steps = definition.pre_tokenizer
    if definition.vocabulary.words.kind != "none":
        return steps
    if definition.vocabulary.needs_byte_backend:
        return [
            step | {"use_regex": True} if step["type"] == "ByteLevel" else step for step in steps
        ]
    written = [
        step.get("content") or step.get("replacement") for step in definition.normalizer + steps
    ]
    space = SENTENCEPIECE_SPACE if SENTENCEPIECE_SPACE in written else " "
    return [*steps, metaspace(space, "never", splits=True)]
