"""Whether giving a token a role, such as `eos_token`, also makes it a special token.

A special token is cut out of the text before matching. That is right for `</s>`. But if `"\\n\\n"`
were cut out, the longer token `" \\n\\n"` could never match, so that one stays an ordinary token.
"""

from .components import byte_level
from .definition import Definition
from .spelling import NAME_MARK, is_byte_token, looks_like_marker


def stays_ordinary(definition: Definition, text: str) -> bool:
    token_id = definition.id_of_text(text)
    if token_id is None or (token_id in definition.added and definition.added[token_id].special):
        return False
    if len(text) == 1 or is_byte_token(text) or text.startswith(NAME_MARK):
        return True  # other text is made of such tokens, so it needs them
    return not (looks_like_marker(text) or cutting_keeps_ids(definition, text))


def cutting_keeps_ids(definition: Definition, text: str) -> bool:
    """Whether matching gives this token wherever its text stands, as cutting it out would."""
    vocabulary, data = definition.vocabulary, text.encode()
    is_plain = not definition.normalizer and definition.pre_tokenizer in ([], [byte_level()])
    if not is_plain or vocabulary.words.kind != "none":
        return False
    starts = tuple(data[:size] for size in range(1, len(data)))
    others = {*vocabulary.token_bytes, *map(str.encode, definition.added_ids)} - {data}
    return not any(data in other or other[1:].endswith(starts) for other in others)
