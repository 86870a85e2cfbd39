"""What the readers of tokenizers that are written in Python share."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ..definition.definition import Added, Definition


def added_tokens_of(tokenizer: Any) -> dict[int, Added]:
    listed = None
    with suppress(AttributeError, NotImplementedError):  # wrappers of other libraries have none
        listed = tokenizer.added_tokens_decoder
    added = {i: Added.of(t) for i, t in listed.items()} if isinstance(listed, dict) else {}
    for name in map(str, getattr(tokenizer, "all_special_tokens", ())):
        token_id = tokenizer.convert_tokens_to_ids(name)
        if token_id is not None and (
            name == tokenizer.unk_token or token_id != tokenizer.unk_token_id
        ):
            added[token_id] = added.get(token_id, Added(name))._replace(special=True)
    return added


def with_added_tokens(definition: Definition, tokenizer: Any) -> Definition:
    added = added_tokens_of(tokenizer) | definition.added
    # Normalizing must be free to produce a word delimiter, so it cannot be an added token.
    made = {step.get("content") for step in definition.normalizer}
    return replace(definition, added={i: t for i, t in added.items() if t.content not in made})


def held_by(holder: Any, attribute: str, depth: int = 4) -> Iterator[Any]:
    """The objects with this attribute that a tokenizer holds, however they are wrapped."""
    for part in getattr(holder, "__dict__", {}).values():
        if hasattr(part, attribute):
            yield part
        elif depth and not isinstance(part, type):
            yield from held_by(part, attribute, depth - 1)
