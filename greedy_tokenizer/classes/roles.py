"""What happens when a token is added, or is given a role such as `eos_token`.

The stock class stores each role as a string. We read that string as text, not as a spelling, and
keep the unknown id and the template in step with it.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from typing import Any

from ..definition.adding import with_tokens
from ..definition.definition import Added
from ..definition.roles import stays_ordinary
from ..definition.template import template_step
from ..definition.vocabulary import check_id
from ..storage.settings import NAMED_ROLES, ROLE_LIST, special_tokens_in
from ..support.internals import IS_V4, ROLE_RECORDS


def is_role(tokenizer: Any, name: str) -> bool:
    return name in tokenizer.SPECIAL_TOKENS_ATTRIBUTES or name == NAMED_ROLES


def role_of_id_attribute(tokenizer: Any, name: str) -> str | None:
    """`eos_token` for `eos_token_id`, and None for an attribute that is no role's id."""
    role = name.rpartition("_")[0]
    is_id = name.endswith(("_token_id", "_tokens_ids"))
    return role if is_id and is_role(tokenizer, role) else None


def ids_of(tokenizer: Any, texts: Any) -> Any:
    """Of one role's text, or of a list of them. A role that is not set stays None."""
    if isinstance(texts, str):
        return ids_of(tokenizer, [texts])[0]
    definition = tokenizer.engine.definition
    ids = map(definition.id_of_text, texts or ())
    return texts and [definition.unknown_id if i is None else i for i in ids]


def texts_of(tokenizer: Any, ids: Any) -> Any:
    """The inverse of `ids_of`."""
    ids = ids.tolist() if hasattr(ids, "tolist") else ids
    if isinstance(ids, Iterable) and not isinstance(ids, str):
        return [texts_of(tokenizer, token_id) for token_id in ids]
    if not tokenizer.convert_ids_to_tokens(check_id(ids)):
        raise ValueError(f"no token has the id {ids}")
    return tokenizer.engine.definition.text_of(ids)


def add_initial_tokens(tokenizer: Any, keywords: dict[str, Any], ordinary: Iterable[str]) -> None:
    """Add the constructor's roles as special tokens, but for those that are to stay `ordinary`."""
    definition, tokens = tokenizer.engine.definition, []
    ordinary = {text for text in ordinary if definition.id_of_text(text) is not None}
    objects = {str(t): t for t in special_tokens_in(keywords) if not isinstance(t, str)}
    asked_for = {*objects, *getattr(tokenizer, ROLE_LIST if IS_V4 else NAMED_ROLES)}
    for text in filter(None, tokenizer.all_special_tokens):
        if text not in ordinary and (text in asked_for or not stays_ordinary(definition, text)):
            known = definition.added.get(definition.added_ids.get(text, -1))
            tokens.append((known or Added.given(objects.get(text, text)))._replace(special=True))
    tokenizer._state.edit(lambda old: with_tokens(old, tokens))


def add_tokens(tokenizer: Any, tokens: list[Any], are_special: bool) -> int:
    """Gives the number of new ids. A token that has a role already may become special."""
    before = tokenizer.engine.definition
    roles = set(tokenizer.all_special_tokens).intersection(map(str, tokens))
    special = {text for text in roles if not stays_ordinary(before, text)}
    added = [Added.given(token, are_special or str(token) in special) for token in tokens]
    tokenizer._state.edit(lambda old: with_tokens(old, [t for t in added if t.content]))
    follow_roles(tokenizer)
    return len(tokenizer) - len(before.tokens)


def ordinary_and_special(
    tokenizer: Any, roles: Mapping[str, Any]
) -> tuple[dict[str, str], dict[str, Any]]:
    """Parts the argument of `add_special_tokens`, as the stock method makes every token special."""
    ordinary = {
        role: token
        for role, token in roles.items()
        if role.endswith("_token") and is_role(tokenizer, role) and isinstance(token, str)
        if stays_ordinary(tokenizer.engine.definition, token)
    }
    return ordinary, {role: token for role, token in roles.items() if role not in ordinary}


@contextmanager
def undone_on_error(tokenizer: Any) -> Iterator[None]:
    """The stock `add_special_tokens` sets each role before it has checked the next."""
    attributes, state = vars(tokenizer), tokenizer._state
    roles = deepcopy({name: attributes[name] for name in ROLE_RECORDS if name in attributes})
    definition, edge_ids = tokenizer.engine.definition, dict(state.edge_ids)
    try:
        yield
    except BaseException:
        attributes.update(roles)
        state.edge_ids = edge_ids
        state.edit(lambda _: definition)
        raise


def follow_roles(tokenizer: Any) -> None:
    """Bring the definition in step with the tokens that have the roles now."""
    state, definition = tokenizer._state, tokenizer.engine.definition
    unknown_id = _id_of_role(tokenizer, "unk_token")
    aliases = definition.aliases_for(tokenizer.all_special_tokens)
    if (definition.unknown_id, definition.aliases) != (unknown_id, aliases):
        state.edit(lambda old: replace(old, unknown_id=unknown_id, aliases=aliases))
    for role in "bos_token", "eos_token":
        if (token_id := _id_of_role(tokenizer, role)) is None:
            continue
        old_id, state.edge_ids[role] = state.edge_ids.get(role, token_id), token_id
        template = tokenizer.engine.template
        edge = template.before if role == "bos_token" else template.after
        # A template of a source's own, such as BERT's, keeps its tokens.
        if old_id != token_id and edge == [old_id] and template.is_plain():
            set_edge(tokenizer, role, True)


def has_edge(tokenizer: Any, role: str) -> bool:
    """Whether the template puts `bos_token` right before each text, or `eos_token` right after."""
    template = tokenizer.engine.template
    nearest = template.before[-1:] if role == "bos_token" else template.after[:1]
    return nearest == [_id_of_role(tokenizer, role)]


def set_edge(tokenizer: Any, role: str, wanted: bool) -> None:
    if has_edge(tokenizer, role) == wanted:
        return
    if (token_id := _id_of_role(tokenizer, role)) is None:
        raise ValueError(f"add_{role}=True needs a {role} that is in the vocabulary")
    template, names = tokenizer.engine.template, tokenizer.engine.definition.tokens
    single, pair = template.with_edge(role == "bos_token", token_id, wanted)
    step = template_step(single, pair, names)
    tokenizer._state.edit(lambda old: replace(old, post_processor=[*template.trimming, step]))


def _id_of_role(tokenizer: Any, role: str) -> int | None:
    token = getattr(tokenizer, role)
    return None if token is None else tokenizer.engine.definition.id_of_text(str(token))
