"""Respells a SentencePiece vocabulary's `▁` as the space that it stands for."""

from dataclasses import replace
from typing import Any

from ..definition.components import (
    BYTE_FALLBACK,
    FUSE,
    STRIP_FIRST_SPACE,
    Step,
    metaspace,
    replace_text,
)
from ..definition.definition import Definition
from ..definition.prefix_space import SENTENCEPIECE_SPACE, adds_prefix
from ..definition.spelling import is_byte_token
from .checks import PROBES, words_of

_TO_SPACE = replace_text(SENTENCEPIECE_SPACE, " ")
FROM_SPACE = replace_text(" ", SENTENCEPIECE_SPACE)


def with_spaces_settled(definition: Definition, substitute: bool) -> Definition:
    steps = definition.pre_tokenizer
    escapes_early = FROM_SPACE in definition.normalizer
    escapes = escapes_early or any(s.get("replacement") == SENTENCEPIECE_SPACE for s in steps)
    if definition.vocabulary.spelling != "text" or not escapes:
        return definition
    if escapes_early:  # Gemma then splits at spaces, of which none are left
        steps = [step for step in steps if step.get("pattern") != {"String": " "} or step["invert"]]
    definition = replace(definition, pre_tokenizer=steps, decoder=_usual_decoder(definition))
    if not substitute:
        return definition
    # A step may tell `▁` from white space. The ids matter more than the spelling.
    respelled, texts = _with_real_spaces(definition), [*PROBES, "  a  b \n c  "]
    is_same = words_of(respelled, texts) == _respell(words_of(definition, texts))
    return respelled if is_same else definition


def joining_bytes(strips_space: bool) -> list[Step]:
    """SentencePiece's decoding, in the form that grammar engines know and that we run fastest."""
    return [_TO_SPACE, BYTE_FALLBACK, FUSE, *[STRIP_FIRST_SPACE] * strips_space]


def _usual_decoder(definition: Definition) -> list[Step]:
    steps = definition.decoder or [metaspace(SENTENCEPIECE_SPACE)]
    others = [step for step in steps if step.get("replacement") != SENTENCEPIECE_SPACE]
    is_unusual = any(step not in joining_bytes(strips_space=True) for step in others)
    shows_byte_names = BYTE_FALLBACK not in steps and (
        definition.vocabulary.byte_token_ids or any(map(is_byte_token, definition.added_ids))
    )
    if definition.vocabulary.words.kind != "none" or is_unusual or shows_byte_names:
        return steps
    return joining_bytes(STRIP_FIRST_SPACE in steps or any(map(adds_prefix, steps)))


def _with_real_spaces(definition: Definition) -> Definition:
    # The source cannot tell a `▁` in the text from a space, so neither do we.
    normalizer = [_TO_SPACE if s == FROM_SPACE else _respell(s) for s in definition.normalizer]
    if FROM_SPACE not in definition.normalizer:
        normalizer.append(_TO_SPACE)
    vocabulary, decoder = definition.vocabulary, definition.decoder
    # An added `▁▁` of the vocabulary stands for spaces, which only matching can find.
    added = {
        i: token
        for i, token in definition.added.items()
        if token.special or SENTENCEPIECE_SPACE not in token.content or i >= len(vocabulary.tokens)
    }
    tokens = tuple(
        token if i in added else token.replace(SENTENCEPIECE_SPACE, " ")
        for i, token in enumerate(vocabulary.tokens)
    )
    return replace(
        definition,
        vocabulary=replace(vocabulary, tokens=tokens),
        added=added,
        normalizer=normalizer,
        pre_tokenizer=_respell(definition.pre_tokenizer),
        decoder=decoder if decoder[:1] == [_TO_SPACE] else [FROM_SPACE, *decoder],
    )


def _respell(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _respell(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_respell, value))
    return value.replace(SENTENCEPIECE_SPACE, " ") if isinstance(value, str) else value
