"""Everything that decides a tokenizer's ids, as one immutable value."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, NamedTuple

from .components import BYTE_FALLBACK, FUSE, Step, byte_level
from .spelling import from_byte_level, to_byte_level
from .vocabulary import Vocabulary, WordRule, check_size, check_tokens


class Added(NamedTuple):
    """An immutable `tokenizers.AddedToken`."""

    content: str
    single_word: bool = False
    lstrip: bool = False
    rstrip: bool = False
    normalized: bool = False
    special: bool = True

    @classmethod
    def of(cls, token: Any) -> "Added":
        """From an `AddedToken` or from its JSON."""
        given = token if isinstance(token, dict) else token.__getstate__()
        return cls(**{name: given[name] for name in cls._fields if name in given})

    @property
    def minds_neighbours(self) -> bool:
        return self.single_word or self.lstrip or self.rstrip


@dataclass(frozen=True, eq=False)
class Definition:
    vocabulary: Vocabulary
    added: dict[int, Added] = field(default_factory=dict)
    unknown_id: int | None = None
    normalizer: list[Step] = field(default_factory=list)
    pre_tokenizer: list[Step] = field(default_factory=list)  # the steps before matching
    post_processor: list[Step] = field(default_factory=list)
    decoder: list[Step] = field(default_factory=list)
    # The JSON of a backend whose matching the user has replaced. Only that backend can run it.
    foreign: str | None = None
    retired: frozenset[int] = frozenset()  # ids that matching never gives
    # The source's own pre-tokenizer, which `word_ids()` follow. None parts words at white space.
    source_words: list[Step] | None = None
    target_post_processor: list[Step] | None = None  # for `text_target=`. None: as for any text.

    @classmethod
    def plain(cls, vocabulary: Vocabulary) -> "Definition":
        if vocabulary.needs_byte_backend:
            return cls(vocabulary, pre_tokenizer=[byte_level()], decoder=[byte_level()])
        return cls(vocabulary, decoder=[BYTE_FALLBACK, FUSE])

    def to_json(self) -> str:
        parts = {part.name: getattr(self, part.name) for part in fields(self)}
        parts["vocabulary"] = (
            self.vocabulary.tokens,
            self.vocabulary.spelling,
            self.vocabulary.words,
        )
        parts["added"] = sorted(self.added.items())
        parts["retired"] = sorted(self.retired)
        return json.dumps(parts, sort_keys=True)

    @classmethod
    def from_json(cls, serialized: str) -> "Definition":
        parts = json.loads(serialized)
        tokens, spelling, words = parts.pop("vocabulary")
        added = {token_id: Added(*token) for token_id, token in parts.pop("added")}
        parts["retired"] = frozenset(parts.get("retired", ()))
        return cls(Vocabulary(tuple(tokens), spelling, WordRule(*words)), added, **parts)

    @cached_property
    def tokens(self) -> list[str]:
        """The vocabulary and the added tokens, by id."""
        tokens = list(self.vocabulary.tokens)
        tokens += [""] * (max(self.added, default=-1) + 1 - len(tokens))
        for token_id, token in self.added.items():
            tokens[token_id] = token.content
        return tokens

    @cached_property
    def added_ids(self) -> dict[str, int]:
        return {token.content: token_id for token_id, token in sorted(self.added.items())}

    def id_of(self, token: str) -> int | None:
        token_id = self.added_ids.get(token)
        return self.vocabulary.ids.get(token) if token_id is None else token_id

    @cached_property
    def unmatchable(self) -> frozenset[int]:
        """Ids in the vocabulary that matching may not give: retired ones, and some added ones."""
        vocabulary = self.vocabulary
        listed = {i: token for i, token in self.added.items() if i < len(vocabulary.tokens)}
        ids = {i for i, token in listed.items() if token.special or not self._spells(i, token)}
        if len(vocabulary.ids) < len(vocabulary.tokens):
            spellings = {vocabulary.tokens[token_id] for token_id in ids} - {""}
            ids.update(i for i, token in enumerate(vocabulary.tokens) if token in spellings)
        return self.retired.union(ids)

    def _spells(self, token_id: int, token: Added) -> bool:
        data = self.vocabulary.token_bytes[token_id]
        if self.vocabulary.needs_byte_backend:
            return token.content == to_byte_level(data)
        return token.content.encode() == data

    def with_tokens(self, tokens: Iterable[Added]) -> "Definition":
        """A token keeps the id that it has; a new one gets the next id past the end."""
        added, ids, size = dict(self.added), dict(self.added_ids), len(self.tokens)
        for token in tokens:
            token_id = ids.get(token.content)
            if token_id is None:
                self._check_addable(token.content)
                token_id = self.vocabulary.ids.get(token.content)
            if token_id is None:
                token_id, size = size, size + 1
            elif token_id in added and added[token_id].special:
                token = token._replace(special=True)  # as in `tokenizers`, there is no way back
            added[token_id], ids[token.content] = token, token_id
        check_size(size)
        return self if added == self.added else replace(self, added=added)

    def with_tokens_at(self, tokens: dict[int, Added]) -> "Definition":
        """Add tokens whose ids are already decided."""
        for token_id, token in tokens.items():
            check_size(token_id + 1)
            holder = self.tokens[token_id] if 0 <= token_id < len(self.tokens) else ""
            known_id = self.added_ids.get(token.content, token_id)
            if token_id < 0 or holder not in ("", token.content) or known_id != token_id:
                raise ValueError(
                    f"the added token {token.content!r} with id {token_id} contradicts the "
                    f"vocabulary, where that id is {holder!r} and that token is "
                    f"{self.id_of(token.content)}"
                )
        added = self.added | tokens
        return self if added == self.added else replace(self, added=added)

    def _check_addable(self, content: str) -> None:
        check_tokens([content])
        data = from_byte_level(content)
        if not self.vocabulary.needs_byte_backend or data == content.encode():
            return
        is_text = data.decode(errors="ignore").encode() == data
        if self.vocabulary.spelling == "byte-level":
            clashes = content in self.vocabulary.ids and not is_text
        else:
            clashes = data in self.vocabulary.token_bytes
        if clashes:
            raise ValueError(
                f"cannot add {content!r}: the byte-level backend already uses that spelling for "
                f"the bytes {data!r}, so the text would not decode. Leave it out, or add a "
                "longer token."
            )
