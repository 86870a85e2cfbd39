"""Makes a source's pipeline greedy."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ..definition.components import Sections
from ..definition.definition import Definition
from ..definition.prefix_space import with_prefix_space
from ..definition.spelling import byte_token
from ..definition.template import renumbered
from ..matching.lexicon import lexicon_of
from ..storage.settings import (
    NAMED_ROLES,
    OLD_EDGES,
    ROLE_LIST,
    edge_tokens,
    renamed_tokens,
    special_tokens_in,
)
from .documents import Source, refusal
from .spaces import with_spaces_settled
from .word_boundaries import has_word_boundaries, with_word_boundaries

ProcToken = Callable[[int, str, bool], str]


def make_greedy(
    source: Source,
    substitute_space: bool = True,
    proc_token: ProcToken | None = None,
    add_prefix_space: bool | None = None,
    keep_word_boundaries: bool = False,
    **overrides: Any,
) -> dict[str, Any]:
    """The keywords that construct the greedy tokenizer."""
    substitute_space = overrides.pop("substitue_space", substitute_space)  # the original's spelling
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
        definition = _without_shadowing_bytes(with_spaces_settled(definition, substitute_space))
    if add_prefix_space is not None:
        definition = with_prefix_space(definition, add_prefix_space)
    if not source.is_greedy:
        definition = with_word_boundaries(definition, keep_word_boundaries)
    if definition.drops_unknown and (
        overrides.get("unk_token") or lexicon_of(definition).covers_all_text
    ):
        definition = replace(definition, drops_unknown=False)
    return {"vocab": definition, **_with_overrides(definition, settings, overrides)}


def origin_of(
    source: Source, earlier: Any, ids_differ: bool, retire_tokens: bool, options: Any
) -> Any:
    if source.is_greedy and not source.is_bare_bpe and not ids_differ:
        return earlier
    chosen = {"keep_word_boundaries": False, "add_prefix_space": None}
    chosen = {
        name: options[name] for name in chosen if options.get(name, chosen[name]) != chosen[name]
    }
    return (earlier or {}) | {"kind": "mock", "ids_differ": ids_differ, "options": chosen}


def _roles_in(settings: dict[str, Any]) -> set[str]:
    return set(map(str, special_tokens_in(settings)))


def _without_shadowing_bytes(definition: Definition) -> Definition:
    """The higher of two ids would win, but Gemma never falls back from a newline to `<0x0A>`."""
    ids, data = definition.vocabulary.ids, definition.vocabulary.token_bytes
    pairs = ((ids.get(chr(byte)), ids.get(byte_token(byte), -1)) for byte in range(0x80))
    shadowing = {
        byte_id
        for char_id, byte_id in pairs
        if char_id is not None and char_id < byte_id and data[char_id] == data[byte_id]
        if char_id not in definition.unmatchable
    }
    return replace(definition, retired=definition.retired | shadowing)


def _with_overrides(
    definition: Definition, settings: dict[str, Any], overrides: dict[str, Any]
) -> dict[str, Any]:
    if isinstance(overrides.get(NAMED_ROLES), list | tuple):
        overrides[ROLE_LIST] = overrides.pop(NAMED_ROLES)
    # Making these special would change the source's ids: GPT-2 is often padded with `!`.
    ordinary = _roles_in(settings) - definition.added_ids.keys() - _roles_in(overrides)
    return {
        "_ordinary_tokens": sorted(ordinary),
        OLD_EDGES: edge_tokens(settings),
        **settings,
        **overrides,
    }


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
