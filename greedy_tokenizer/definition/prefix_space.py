"""Turns the space that a pipeline puts before each text on or off."""

from dataclasses import replace

from .components import FUSE, STRIP_FIRST_SPACE, Step, doubled_first_char, metaspace, replace_text
from .definition import Definition
from .spelling import SENTENCEPIECE_SPACE
from .whole_tokens import literals_in


def adds_prefix(step: Step) -> bool:
    return (
        step.get("prepend") in (" ", SENTENCEPIECE_SPACE)
        or step.get("prepend_scheme", "never") != "never"
        or bool(step.get("add_prefix_space"))
        or doubled_first_char(step) is not None
    )


def has_prefix_space(definition: Definition) -> bool:
    return any(map(adds_prefix, definition.normalizer + definition.pre_tokenizer))


def with_prefix_space(definition: Definition, wanted: bool) -> Definition:
    if has_prefix_space(definition) == wanted or definition.vocabulary.words.kind != "none":
        return definition

    def switch(step: Step) -> Step:
        if "prepend_scheme" in step:
            return step | {"prepend_scheme": "always" if wanted else "never"}
        return step | {"add_prefix_space": wanted} if "add_prefix_space" in step else step

    normalizer, decoder = definition.normalizer, definition.decoder
    in_text = not definition.vocabulary.needs_byte_backend

    def switch_all(old_steps: list[Step]) -> list[Step]:
        steps = list(map(switch, old_steps))
        if not wanted and any(step["type"] == "Metaspace" for step in steps):
            return [step for step in steps if step["type"] != "WhitespaceSplit"]
        if wanted and in_text and not any(map(adds_prefix, steps)):
            spelled = any(step.get("content") == SENTENCEPIECE_SPACE for step in normalizer)
            at = len(steps) - any(
                map(literals_in, steps[-1:])
            )  # it must come before a step that keeps tokens whole
            steps.insert(at, metaspace(SENTENCEPIECE_SPACE if spelled else " "))
        return steps

    if not wanted:
        # Without its prefix, a SentencePiece vocabulary is plain text, in which `▁` is no space.
        as_space = replace_text(SENTENCEPIECE_SPACE, " ")
        normalizer = [step for step in normalizer if not adds_prefix(step) and step != as_space]
        decoder = [step for step in decoder if step != STRIP_FIRST_SPACE]
    elif in_text and decoder[-1:] == [FUSE]:
        decoder = [*decoder, STRIP_FIRST_SPACE]
    source_words = definition.source_words
    return replace(
        definition,
        normalizer=normalizer,
        pre_tokenizer=switch_all(definition.pre_tokenizer),
        source_words=None if source_words is None else switch_all(source_words),
        post_processor=list(map(switch, definition.post_processor)),
        decoder=decoder,
    )
