"""Everything that decides a tokenizer's ids, as one immutable value.

A token has a name and a text. GPT-2's id 198 has the name `Ċ`, which `get_vocab()` lists and
`id_of` takes, and the text `"\\n"`, which users add or give a role, and `id_of_text` takes.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from tokenizers import AddedToken

from ..support.lazy import cached_property
from .components import (
    BYTE_FALLBACK,
    FUSE,
    Document,
    Step,
    byte_level,
    doubled_first_char,
    replace_text,
    stock_component,
)
from .spelling import (
    NAME_MARK,
    SENTENCEPIECE_SPACE,
    byte_token,
    is_byte_token,
    looks_like_marker,
    to_byte_level,
)
from .vocabulary import Vocabulary, WordRule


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

    @classmethod
    def given(cls, token: str | AddedToken, special: bool = True) -> "Added":
        """What a user passes to `add_tokens`, with the defaults of `tokenizers`."""
        if isinstance(token, str):
            return cls(token, normalized=not special, special=special)
        if not isinstance(token, AddedToken):
            raise TypeError(f"a token must be a string or an AddedToken, not {token!r}")
        return cls.of(token)._replace(special=token.special or special)

    def as_stock(self) -> AddedToken:
        return AddedToken(**self._asdict())

    @property
    def minds_neighbours(self) -> bool:
        return self.single_word or self.lstrip or self.rstrip


def added_in(document: Document) -> dict[int, Added]:
    return {token["id"]: Added.of(token) for token in document.get("added_tokens") or []}


@dataclass(frozen=True, eq=False)
class Definition:
    vocabulary: Vocabulary
    added: dict[int, Added] = field(default_factory=dict)
    unknown_id: int | None = None
    normalizer: list[Step] = field(default_factory=list)
    pre_tokenizer: list[Step] = field(default_factory=list)  # the steps before matching
    post_processor: list[Step] = field(default_factory=list)
    decoder: list[Step] = field(default_factory=list)
    retired: frozenset[int] = frozenset()  # ids that matching never gives
    # The source's own pre-tokenizer, which `word_ids()` follow. None parts words at white space.
    source_words: list[Step] | None = None
    target_post_processor: list[Step] | None = None  # for `text_target=`. None: as for any text.
    drops_unknown: bool = False  # text that no token matches is left out, as some sources do
    # Texts that have a role, and so also serve as their token's name: `"\n\n"` for `ĊĊ`.
    aliases: frozenset[str] = frozenset()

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
        parts["retired"], parts["aliases"] = sorted(self.retired), sorted(self.aliases)
        return json.dumps(parts, sort_keys=True)

    @classmethod
    def from_json(cls, serialized: str) -> "Definition":
        parts = json.loads(serialized)
        tokens, spelling, words = parts.pop("vocabulary")
        added = {token_id: Added(*token) for token_id, token in parts.pop("added")}
        parts |= {name: frozenset(parts[name]) for name in ("retired", "aliases")}
        return cls(Vocabulary(tuple(tokens), spelling, WordRule(*words)), added, **parts)

    @cached_property
    def tokens(self) -> list[str]:
        """The names of the vocabulary's and the added tokens, by id."""
        tokens = list(self.vocabulary.tokens)
        tokens += [""] * (max(self.added, default=-1) + 1 - len(tokens))
        for name in (self.added_ids.keys() | self.aliases) & self.vocabulary.ids.keys():
            tokens[self.vocabulary.ids[name]] = NAME_MARK + name  # the byte `č` yields its name
        for token_id, token in self.added.items():
            tokens[token_id] = token.content
        return tokens

    @cached_property
    def added_ids(self) -> dict[str, int]:
        return {token.content: token_id for token_id, token in sorted(self.added.items())}

    def id_of(self, name: str) -> int | None:
        if name in self.added_ids:
            return self.added_ids[name]
        if name in self.aliases:
            return self.id_of_text(name)
        return self.vocabulary.ids.get(name.removeprefix(NAME_MARK))

    def aliases_for(self, texts: Iterable[str]) -> frozenset[str]:
        """Those of the texts that have a token, but are not its name."""
        ids = {text: self.id_of_text(text) for text in texts if text not in self.added_ids}
        names = self.vocabulary.ids
        return frozenset(
            text
            for text, i in ids.items()
            if i not in (None, names.get(text.removeprefix(NAME_MARK)))
        )

    @cached_property
    def special_ids(self) -> frozenset[int]:
        return frozenset(i for i, token in self.added.items() if token.special)

    def id_of_text(self, text: str) -> int | None:
        """The id of a string that a user passes as a token."""
        if text in self.added_ids or text.startswith(NAME_MARK) or self.reads_as_byte(text):
            return self.id_of(text)
        data = text.replace(" ", self.space).encode(errors="surrogatepass")
        return self.vocabulary.ids_by_bytes.get(data)

    def text_of(self, token_id: int) -> str:
        """The inverse of `id_of_text`. A part of a character gives its name after `NAME_MARK`."""
        if token_id in self.added:
            return self.added[token_id].content
        name, data = self.vocabulary.tokens[token_id], self.vocabulary.token_bytes[token_id]
        texts = data.decode(errors="replace").replace(self.space, " "), name
        return next((text for text in texts if self.id_of_text(text) == token_id), NAME_MARK + name)

    @cached_property
    def writes_spaces_as_pieces(self) -> bool:
        """Whether a space reaches matching as SentencePiece's `▁`."""
        late = any(step.get("replacement") == SENTENCEPIECE_SPACE for step in self.pre_tokenizer)
        return late or replace_text(" ", SENTENCEPIECE_SPACE) in self.normalizer

    @property
    def space(self) -> str:
        """How the tokens' bytes write a space."""
        return SENTENCEPIECE_SPACE if self.writes_spaces_as_pieces else " "

    def reads_as_byte(self, text: str) -> bool:
        return is_byte_token(text) and BYTE_FALLBACK in self.decoder

    @cached_property
    def _normalizer(self) -> Any:
        return stock_component("normalizer", self.normalizer)

    def normalize(self, text: str) -> str:
        return self._normalizer.normalize_str(text) if self.normalizer else text

    def text_cut_by(self, token: Added) -> str:
        return (
            self.normalize(token.content)
            if token.normalized and not token.special
            else token.content
        )

    @cached_property
    def added_texts(self) -> dict[int, str]:
        """The text that each added token decodes to, for those that matching cannot give."""
        return {i: self.text_cut_by(t) for i, t in self.added.items() if not self.can_match(i, t)}

    @cached_property
    def token_bytes(self) -> list[bytes]:
        """The bytes that each id stands for, added tokens included. A hole has none."""
        listed = self.vocabulary.token_bytes
        pieces = listed + [b""] * (len(self.tokens) - len(listed))
        for token_id, text in self.added_texts.items():
            pieces[token_id] = text.encode()
        return pieces

    def bytes_with_real_spaces(self) -> list[bytes]:
        """As `token_bytes`, with a space where SentencePiece has `▁`."""
        space = self.space.encode()
        return [data.replace(space, b" ") for data in self.token_bytes]

    @cached_property
    def unmatchable(self) -> frozenset[int]:
        """Ids in the vocabulary that matching may not give: retired ones, and some added ones."""
        vocabulary = self.vocabulary
        listed = {i: token for i, token in self.added.items() if i < len(vocabulary.tokens)}
        ids = {i for i, token in listed.items() if not self.can_match(i, token)}
        if len(vocabulary.ids) < len(vocabulary.tokens):  # a repeat of a token goes with it
            spellings = {vocabulary.tokens[token_id] for token_id in ids} - {""}
            ids.update(i for i, token in enumerate(vocabulary.tokens) if token in spellings)
        return self.retired.union(ids)

    def can_match(self, token_id: int, token: Added) -> bool:
        """Whether matching can give this added token too.

        The backend's model lists an added token under its content, so it finds the token only if
        the matched piece is written that way, or can be renamed.
        """
        vocabulary = self.vocabulary
        if token_id >= len(vocabulary.tokens) or (
            token.special and not self.must_match(token_id, token)
        ):
            return False
        data = vocabulary.token_bytes[token_id]
        if not vocabulary.needs_byte_backend:
            texts = token.content, token.content.replace(SENTENCEPIECE_SPACE, " ")
            return data in map(str.encode, texts)  # the second after `with_real_spaces`
        is_renamed_byte = len(data) == 1 and token.content != vocabulary.tokens[token_id]
        return is_renamed_byte or token.content == to_byte_level(data)

    def must_match(self, token_id: int, token: Added) -> bool:
        """Whether matching must go on giving a token of the vocabulary that has become special.

        With `single_word` or `split_special_tokens`, its text reaches matching, and needs a token.
        Also, the backend's model always finds a single character, or a part of a word, by its name.
        """
        vocabulary = self.vocabulary
        if looks_like_marker(token.content) or not vocabulary.tokens[token_id]:
            return False
        is_one_character = len(token.content) == 1 and not vocabulary.needs_byte_backend
        return (
            is_one_character or vocabulary.words.kind != "none" or not self.can_spell_out(token_id)
        )

    def can_spell_out(self, token_id: int) -> bool:
        """Whether other tokens can write this one's text, a character or a byte at a time."""
        vocabulary, data = self.vocabulary, self.vocabulary.token_bytes[token_id]

        def has(part: bytes) -> bool:
            ids = {vocabulary.ids_by_bytes.get(part)}
            if len(part) == 1 and vocabulary.spelling == "text":
                ids.add(vocabulary.ids.get(byte_token(part[0])))
            return bool(ids - {None, token_id} - self.retired)

        chars = data.decode(errors="surrogateescape")
        parts = (char.encode(errors="surrogateescape") for char in chars)
        return all(has(part) or all(has(bytes([byte])) for byte in part) for part in parts)

    @cached_property
    def doubles_first_space(self) -> bool:
        """SentencePiece puts its prefix even before a space. `Metaspace` does not, so a normalizer
        doubles that space. It does the same at the start of each added token that it normalizes.
        """
        return (
            len(self.normalizer) == 2  # the other step respells spaces
            and doubled_first_char(self.normalizer[-1]) is not None
            and any(step.get("prepend_scheme") == "first" for step in self.pre_tokenizer)
        )
