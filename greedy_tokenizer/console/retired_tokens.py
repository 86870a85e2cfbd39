"""Names a tokenizer's retired tokens, for the terminal and for the model card."""

from collections.abc import Callable
from typing import Any

from ..spec.spelling import is_byte_token

_MAX_NAMED = 10


def named_retired_tokens(tokenizer: Any, quote: Callable[[str], str] = repr) -> str:
    """Such as `'assis' (id 17406)`. Empty if there are none."""
    definition = tokenizer.engine.definition
    # A source's own unused byte tokens come first by id, and say least.
    ids = sorted(definition.retired, key=lambda i: (is_byte_token(definition.tokens[i]), i))
    names = ", ".join(f"{quote(definition.tokens[i])} (id {i})" for i in ids[:_MAX_NAMED])
    return f"{names} and {len(ids) - _MAX_NAMED:,} more" if len(ids) > _MAX_NAMED else names
