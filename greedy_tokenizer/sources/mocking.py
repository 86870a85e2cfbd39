"""Makes a source's pipeline greedy."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ..definition.components import Sections
from ..definition.definition import Definition
from ..definition.prefix_space import has_prefix_space, with_prefix_space
from ..definition.spaces import FROM_SPACE, with_real_spaces
from ..definition.spelling import SENTENCEPIECE_SPACE, byte_token
from ..definition.template import renumbered
from ..definition.vocabulary import WordRule
from ..matching.lexicon import lexicon_of
from ..storage.loading import Draft
from ..storage.settings import (
    NAMED_ROLES,
    ROLE_LIST,
    check_keywords,
    edge_tokens,
    renamed_tokens,
    special_tokens_in,
)
from .decoders import usual_decoder
from .documents import Source, refusal
from .retiring import retired_for_chat
from .word_boundaries import has_word_boundaries, with_word_boundaries

ProcToken = Callable[[int, str, bool], str]


def make_mock(
    kind: type[Any],
    source: Source,
    substitute_space: bool | None = None,
    proc_token: ProcToken | None = None,
    add_prefix_space: bool | None = None,
    keep_word_boundaries: bool = False,
    *,
    retire_tokens: bool = True,
    new_special_tokens: list[Any] | None = None,
    **overrides: Any,
) -> Any:
    """A tokenizer of this `kind`. `new_special_tokens` go beside the source's own."""
    substitute_space = overrides.pop("substitue_space", substitute_space)  # ModelTC's spelling
    of_class = source.settings.get("source_settings") or {}
    languages = source.settings.get("language_tokens") or {}
    check_keywords(overrides, "mock_tokenizer", also=[*of_class, *languages])
    if not retire_tokens and source.is_greedy and source.definition.retired:
        raise ValueError(
            "this tokenizer is greedy already, and keeps the tokens that it has retired. For "
            "retire_tokens=False, mock the tokenizer that it was made from."
        )
    if isinstance(overrides.get(NAMED_ROLES), list | tuple):
        overrides[ROLE_LIST] = overrides.pop(NAMED_ROLES)
    if new_special_tokens:
        listed = (source.settings | overrides).get(ROLE_LIST, [])
        overrides[ROLE_LIST] = [*listed, *new_special_tokens]

    options = substitute_space, proc_token, add_prefix_space, keep_word_boundaries
    definition, settings = _made_greedy(source, *options)
    if definition.drops_unknown and (
        overrides.get("unk_token") or lexicon_of(definition).covers_all_text
    ):
        definition = replace(definition, drops_unknown=False)
    # Making these special would change the source's ids: GPT-2 is often padded with `!`.
    ordinary = _roles_in(settings) - _roles_in(overrides)
    ordinary -= set() if source.is_greedy else definition.added_ids.keys()
    mock = kind(Draft(definition, ordinary, edge_tokens(settings)), **settings | overrides)

    splits_otherwise = not _matches_greedily(source)
    if retire_tokens and mock.chat_template and splits_otherwise:
        retired = retired_for_chat(mock, source.encode)
        mock._state.edit(lambda old: replace(old, retired=old.retired | retired))
    has_new_prefix = mock.add_prefix_space != has_prefix_space(source.definition)
    mock.ids_differ_from_source = splits_otherwise or has_new_prefix or proc_token is not None
    if mock.ids_differ_from_source or not source.is_greedy:
        chosen = {"keep_word_boundaries": True} if keep_word_boundaries else {}
        chosen |= {"add_prefix_space": mock.add_prefix_space} if has_new_prefix else {}
        chosen |= {} if retire_tokens else {"retire_tokens": False}
        earlier = mock.origin or {}
        mock.origin = earlier | {
            "kind": "mock",
            "ids_differ": mock.ids_differ_from_source,
            "options": earlier.get("options", {}) | chosen,
        }
    return mock


def _matches_greedily(source: Source) -> bool:
    """As WordPiece does, and any tokenizer whose tokens are whole words or single letters."""
    if source.is_greedy:
        return not source.is_bare_bpe
    definition, words = source.definition, source.definition.vocabulary.words
    is_word_piece = words.max_chars != WordRule().max_chars  # BPE has no limit on a word
    ordinary = (t for i, t in enumerate(definition.tokens) if i not in definition.added)
    return words.kind == "whole" or is_word_piece or all(len(token) <= 1 for token in ordinary)


def _made_greedy(
    source: Source,
    substitute_space: bool | None,
    proc_token: ProcToken | None,
    add_prefix_space: bool | None,
    keep_word_boundaries: bool,
) -> tuple[Definition, dict[str, Any]]:
    definition, settings = source.definition, dict(source.settings)
    if source.is_greedy and keep_word_boundaries and not has_word_boundaries(definition):
        raise ValueError(
            "there are no word boundaries to keep: this is a bare vocabulary, or a tokenizer that "
            "is already greedy over the whole text. Mock the original tokenizer with that option."
        )
    if proc_token is not None:
        definition, new_names = _respelled(definition, proc_token, _roles_in(settings))
        settings = renamed_tokens(settings, new_names)
        if languages := settings.get("language_tokens"):
            settings["language_tokens"] = {k: new_names.get(v, v) for k, v in languages.items()}
    if not source.is_greedy:
        # A stock tokenizer's roles are spelled as its tokens are, and ours as text.
        ids = {name: definition.id_of(name) for name in _roles_in(settings)}
        texts = {name: definition.text_of(i) for name, i in ids.items() if i is not None}
        settings = renamed_tokens(settings, texts)
        definition = _without_shadowing_bytes(_with_usual_spaces(definition))
    # Without its prefix, a SentencePiece vocabulary is plain text, and should read as that.
    if substitute_space or (substitute_space is None and add_prefix_space is False):
        definition = _with_spaces_substituted(definition)
    if add_prefix_space is not None:
        definition = with_prefix_space(definition, add_prefix_space)
    if not source.is_greedy:
        definition = with_word_boundaries(definition, keep_word_boundaries)
    return definition, settings


def _with_usual_spaces(definition: Definition) -> Definition:
    """Writes a SentencePiece source's steps in the form that we run fastest."""
    if definition.vocabulary.spelling != "text" or not definition.writes_spaces_as_pieces:
        return definition
    steps = definition.pre_tokenizer
    if FROM_SPACE in definition.normalizer:  # Gemma then splits at spaces, of which none are left
        steps = [step for step in steps if step.get("pattern") != {"String": " "} or step["invert"]]
    return replace(definition, pre_tokenizer=steps, decoder=usual_decoder(definition))


def _with_spaces_substituted(definition: Definition) -> Definition:
    # Gemma lists `▁▁` as an added token. It will be spelled as spaces, which only matching finds.
    added = {
        i: token
        for i, token in definition.added.items()
        if i in definition.added_texts or SENTENCEPIECE_SPACE not in token.content
    }
    without = replace(definition, added=added)
    return definition if (respelled := with_real_spaces(without)) is without else respelled


def _roles_in(settings: dict[str, Any]) -> set[str]:
    return set(map(str, special_tokens_in(settings)))


def _without_shadowing_bytes(definition: Definition) -> Definition:
    """Retires a byte token, such as Gemma's `<0x0A>`, whose id is above that of its character.

    The higher of the two ids would win, but the source gives the character.
    """
    ids, data = definition.vocabulary.ids, definition.vocabulary.token_bytes
    pairs = ((ids.get(chr(byte)), ids.get(byte_token(byte), -1)) for byte in range(0x80))
    shadowing = {
        byte_id
        for char_id, byte_id in pairs
        if char_id is not None and char_id < byte_id and data[char_id] == data[byte_id]
        if char_id not in definition.unmatchable
    }
    return replace(definition, retired=definition.retired | shadowing)


def _respelled(
    definition: Definition, proc_token: ProcToken, named: set[str]
) -> tuple[Definition, dict[str, str]]:
    old, vocabulary = definition.tokens, definition.vocabulary
    special = named | {token.content for token in definition.added.values() if token.special}
    new = [token and proc_token(i, token, token in special) for i, token in enumerate(old)]
    if wrong := [token for token in new if not isinstance(token, str)]:
        raise TypeError(f"proc_token must return a string, not {wrong[0]!r}")
    added = {i: token._replace(content=new[i]) for i, token in definition.added.items() if new[i]}
    if len({token.content for token in added.values()}) < len(added):
        raise ValueError("proc_token gave two added tokens the same spelling")
    new_names = {
        before: after
        for before, after in zip(old, new, strict=True)
        if before in special and before != after
    }
    if not all(new_names.values()):
        raise ValueError("proc_token must not return an empty string for a special token")
    tokens = tuple(token and new[i] for i, token in enumerate(vocabulary.tokens))
    result = replace(definition, vocabulary=replace(vocabulary, tokens=tokens), added=added)
    if result.vocabulary.needs_byte_backend != vocabulary.needs_byte_backend:
        raise refusal("proc_token leaves only some of the byte tokens")
    templates: Sections = {
        section: renumbered(steps, {}, new)
        for section in ("post_processor", "target_post_processor")
        if new_names and (steps := getattr(definition, section))
    }
    return replace(result, **templates), new_names
