"""Adds tokens to a definition, so that every text keeps its tokens and decodes as before."""

from collections.abc import Iterable
from dataclasses import replace

from .definition import Added, Definition
from .spelling import NAME_MARK, SENTENCEPIECE_SPACE, to_byte_level
from .vocabulary import check_lengths, check_size, check_tokens


def with_tokens(definition: Definition, tokens: Iterable[Added]) -> Definition:
    """A text keeps the id that it has; a new one gets the next id past the end."""
    added, ids, size = dict(definition.added), dict(definition.added_ids), len(definition.tokens)
    for token in tokens:
        token = cut_for_prefix(definition, token)
        token_id = ids.get(token.content)
        if token_id is None:
            _check_is_no_spelling(definition, token)
            token_id = definition.id_of_text(token.content)
            if token_id is None or token_id in added or not _can_take(definition, token_id, token):
                _check_can_be_found(definition, token)
                token_id, size = size, size + 1
            elif definition.text_cut_by(token) != token.content:
                continue  # the vocabulary has it, and the normalizer would make it mean other text
        elif added[token_id].special:
            token = token._replace(special=True)  # as in `tokenizers`, a special token stays so
        added[token_id], ids[token.content] = token, token_id
    if added == definition.added:
        return definition
    check_size(size)
    listed = definition.vocabulary.token_bytes
    check_lengths(listed + [t.content.encode() for i, t in added.items() if i >= len(listed)])
    return replace(definition, added=added)


def with_tokens_at(definition: Definition, tokens: dict[int, Added]) -> Definition:
    """Add tokens whose ids are already decided."""
    names = definition.tokens
    for token_id, token in tokens.items():
        check_size(token_id + 1)
        holder = names[token_id] if 0 <= token_id < len(names) else ""
        known_id = definition.added_ids.get(token.content, token_id)
        fitting = "", token.content, to_byte_level(token.content.encode())
        if token_id < 0 or holder.removeprefix(NAME_MARK) not in fitting or known_id != token_id:
            raise ValueError(
                f"the added token {token.content!r} with id {token_id} contradicts the "
                f"vocabulary, where that id is {holder!r} and that token is "
                f"{definition.id_of(token.content)}"
            )
    added = definition.added | tokens
    return definition if added == definition.added else replace(definition, added=added)


def cut_for_prefix(definition: Definition, token: Added) -> Added:
    """Has the token cut out after normalizing, where a space after it would else be doubled."""
    if not definition.doubles_first_space:
        return token
    # A special token that the normalizer changes would no longer be skipped in decoding.
    is_changed = definition.normalize(token.content) != token.content
    return token._replace(normalized=not (token.special and is_changed))


def _can_take(definition: Definition, token_id: int, token: Added) -> bool:
    """Whether all text can still be encoded if this token of the vocabulary is an added one."""
    if definition.can_match(token_id, token):
        return True
    if token.special:
        return not definition.must_match(token_id, token)
    vocabulary = definition.vocabulary
    in_bytes = vocabulary.needs_byte_backend and vocabulary.words.kind == "none"
    return in_bytes and definition.can_spell_out(token_id)


def _check_is_no_spelling(definition: Definition, token: Added) -> None:
    text, words = token.content, definition.vocabulary.words
    check_tokens([text])
    ends_word = words.kind == "suffix" and text.endswith(words.affix) and not token.special
    if ends_word or definition.reads_as_byte(text) or text.startswith(NAME_MARK):
        raise ValueError(
            f"cannot add {text!r}: this vocabulary reads that as the spelling of another "
            "token, so it would not decode to itself. Add the text that it stands for."
        )


def _check_can_be_found(definition: Definition, token: Added) -> None:
    is_spaced = token.content[0] in (" ", SENTENCEPIECE_SPACE) and not token.special
    if is_spaced and definition.doubles_first_space:
        raise ValueError(
            f"cannot add {token.content!r}: with this SentencePiece vocabulary, an added token "
            "that starts with a space would be found only after two spaces. Add it without "
            "that space, or learn new pieces with train(texts, size, base=tokenizer)."
        )
