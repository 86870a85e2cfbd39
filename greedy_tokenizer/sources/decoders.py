"""Finds the stock decoder that decodes as a source is seen to."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ..definition.components import (
    BYTE_FALLBACK,
    FUSE,
    STRIP_FIRST_SPACE,
    STRIP_SPACES,
    Step,
    metaspace,
    replace_regex,
    replace_text,
)
from ..definition.definition import Definition
from ..definition.prefix_space import adds_prefix
from ..definition.spaces import TO_SPACE
from ..definition.spelling import SENTENCEPIECE_SPACE, is_byte_token
from ..definition.template import Template
from ..encoding.decoding import Decoder
from .documents import refusal


def cleans_up(tokenizer: Any, samples: list[list[int]]) -> bool:
    """transformers 5 ignores the setting for some models, so look at what it does."""
    for ids in samples:
        if " ." in tokenizer.decode(ids, clean_up_tokenization_spaces=False):
            return " ." not in tokenizer.decode(ids)
    return bool(getattr(tokenizer, "clean_up_tokenization_spaces", False))


def with_observed_decoder(
    definition: Definition, tokenizer: Any, samples: list[list[int]]
) -> Definition:
    """`tokenizer` comes from `probing.borrowed`, and `samples` are its ids for some texts."""
    unusual = {*definition.added, definition.unknown_id}
    rows = [row for ids in samples if (row := [i for i in ids if i not in unusual])]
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
    """The source's own decoder, and then variants with what known classes add in Python."""
    steps, words = definition.decoder, definition.vocabulary.words
    yield steps
    if words.kind == "suffix":  # CLIP turns its suffix into spaces
        yield [*steps, replace_text(words.affix, " "), *STRIP_SPACES]
    yield [step | {"cleanup": False} if "cleanup" in step else step for step in steps]  # BERT
    # Python classes may strip the text, and may leave byte pieces as their names.
    for start in steps, [step for step in steps if step != BYTE_FALLBACK]:
        yield from (start, [*start, *STRIP_SPACES], [*start, FUSE, replace_regex(r"\A +", "")])
    yield [merging_repeats(str(tokenizer.pad_token or "")), *steps]


def joining_bytes(strips_space: bool) -> list[Step]:
    """SentencePiece's decoding, in the form that grammar engines know and that we run fastest."""
    return [TO_SPACE, BYTE_FALLBACK, FUSE, *[STRIP_FIRST_SPACE] * strips_space]


def usual_decoder(definition: Definition) -> list[Step]:
    """`joining_bytes`, if a SentencePiece source's decoder comes to the same."""
    steps = definition.decoder or [metaspace(SENTENCEPIECE_SPACE)]
    others = [step for step in steps if step.get("replacement") != SENTENCEPIECE_SPACE]
    is_unusual = any(step not in joining_bytes(strips_space=True) for step in others)
    shows_byte_names = BYTE_FALLBACK not in steps and (
        definition.vocabulary.byte_token_ids or any(map(is_byte_token, definition.added_ids))
    )
    if definition.vocabulary.words.kind != "none" or is_unusual or shows_byte_names:
        return steps
    return joining_bytes(STRIP_FIRST_SPACE in steps or any(map(adds_prefix, steps)))


def merging_repeats(pad_token: str, delimiter: str = "|") -> Step:
    return {
        "type": "CTC",
        "cleanup": False,
        "pad_token": pad_token,
        "word_delimiter_token": delimiter,
    }
