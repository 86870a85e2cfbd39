"""SentencePiece writes a space as `▁`. This respells such a definition with real spaces.

    tokens      ▁the  ▁cat          ->    " the"  " cat"
    pipeline    turn spaces into ▁  ->    turn ▁ into spaces

Few texts have a `▁`, so the second form can match most texts as they are, without a pass over them.
It is also the form that runtimes need which match nothing but bytes.
"""

from dataclasses import replace
from typing import Any

from .components import Step, doubled_first_char, replace_text
from .definition import Definition
from .spelling import SENTENCEPIECE_SPACE
from .whole_tokens import literals_in

TO_SPACE = replace_text(SENTENCEPIECE_SPACE, " ")
FROM_SPACE = replace_text(" ", SENTENCEPIECE_SPACE)


def with_real_spaces(definition: Definition) -> Definition:
    """A definition that gives every text the same ids. It is the given one if there is no other."""
    if not _can_respell(definition):
        return definition
    normalizer, vocabulary = definition.normalizer, definition.vocabulary
    at = normalizer.index(FROM_SPACE) if FROM_SPACE in normalizer else len(normalizer)
    decoder, space_id = definition.decoder, vocabulary.ids[SENTENCEPIECE_SPACE]
    # No real space reached matching before, so a token with one must not start to match now.
    idle = {
        i for i, token in enumerate(vocabulary.tokens) if " " in token
    } - definition.added.keys()
    idle |= {
        i for i in vocabulary.byte_token_ids if i > space_id and vocabulary.token_bytes[i] == b" "
    }
    return replace(
        definition,
        vocabulary=vocabulary.with_real_spaces,
        retired=definition.retired | idle,
        normalizer=[*normalizer[:at], TO_SPACE, *_respelled(normalizer[at + 1 :])],
        pre_tokenizer=_respelled(definition.pre_tokenizer),
        source_words=_respelled(definition.source_words),
        decoder=decoder if decoder[:1] == [TO_SPACE] else [FROM_SPACE, *decoder],
    )


def _can_respell(definition: Definition) -> bool:
    """Whether no step, and no added token, tells a `▁` from a space."""
    vocabulary, normalizer = definition.vocabulary, definition.normalizer
    if not definition.writes_spaces_as_pieces or vocabulary.needs_byte_backend:
        return False
    space_id = vocabulary.ids.get(SENTENCEPIECE_SPACE)
    if space_id is None or space_id in definition.unmatchable:
        return False
    added = definition.added.items()
    if any(" " in t.content and i not in definition.added_texts for i, t in added):
        return False

    steps = [definition.pre_tokenizer, definition.source_words or definition.pre_tokenizer]
    late = [token for _, token in added if token.normalized]
    strips = any(token.lstrip or token.rstrip for token in late)
    if FROM_SPACE in normalizer:
        later = [*normalizer[normalizer.index(FROM_SPACE) + 1 :], *steps[0], *steps[1]]
        return not strips and all(map(_goes_by_literals, later))

    # Here `Metaspace` writes the `▁`. Steps before it see both real spaces and the text's own `▁`.
    normalize = definition.normalize
    keeps_pieces = SENTENCEPIECE_SPACE in normalize(f"a{SENTENCEPIECE_SPACE}b") + str(normalizer)
    for each in steps:
        at = next(
            (n for n, s in enumerate(each) if s.get("replacement") == SENTENCEPIECE_SPACE), None
        )
        if at is None or (at and keeps_pieces) or not all(map(_goes_by_literals, each[at:])):
            return False
        if SENTENCEPIECE_SPACE in str(each[:at]):
            return False
    spaced = any({" ", SENTENCEPIECE_SPACE} & set(normalize(token.content)) for token in late)
    return not (keeps_pieces and (strips or spaced))


def _goes_by_literals(step: Step) -> bool:
    r"""Whether a step works alike after `▁` is swapped for a space in it, as `\s` would not."""
    pattern = step.get("pattern", {})
    texts = [
        *pattern.values(),
        *(step.get(key, "") for key in ("content", "prepend", "replacement")),
    ]
    is_literal = "String" in pattern or doubled_first_char(step) or literals_in(step)
    return bool(is_literal or step["type"] in ("Prepend", "Metaspace")) and " " not in "".join(
        texts
    )


def _respelled(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _respelled(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_respelled, value))
    return value.replace(SENTENCEPIECE_SPACE, " ") if isinstance(value, str) else value
