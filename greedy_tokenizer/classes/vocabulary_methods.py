"""The methods of both classes that look tokens up, add them, and decode."""

import json
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any

from tokenizers import AddedToken

from ..definition.definition import Added
from ..definition.roles import stays_ordinary
from ..definition.vocabulary import check_id
from ..encoding.decoding import clean_up
from ..encoding.engine import Engine
from ..storage.files import StrPath, replace_files
from ..storage.settings import IS_V4
from ..support.internals import PrivateMethods
from .state import State


class VocabularyMethods(PrivateMethods):
    _state: State

    @property
    def engine(self) -> Engine:
        """The tokenizer as it is now: its `definition`, and the working parts made from that."""
        state = self._state
        return state.current() if state.watch else state.engine  # spares short calls a call

    @property
    def _decoding_engine(self) -> Engine:
        """Right about what ids and tokens mean, though maybe not about how to encode."""
        state = self._state
        return state.current(for_encoding=False) if state.watch else state.engine

    def __len__(self) -> int:
        """One more than the highest id."""
        return len(self._decoding_engine.definition.tokens)

    @property
    def vocab_size(self) -> int:
        return len(self.engine.definition.vocabulary.tokens)

    @property
    def vocab(self) -> dict[str, int]:
        return self.get_vocab()

    def get_vocab(self) -> dict[str, int]:
        definition = self.engine.definition
        return {name: i for i, name in enumerate(definition.tokens) if name} | definition.added_ids

    def get_added_vocab(self) -> dict[str, int]:
        return dict(self.engine.definition.added_ids)

    @property
    def added_tokens_encoder(self) -> dict[str, int]:
        return self.get_added_vocab()

    @property
    def added_tokens_decoder(self) -> dict[int, AddedToken]:
        return {i: token.as_stock() for i, token in sorted(self.engine.definition.added.items())}

    def convert_tokens_to_ids(self, tokens: str | Iterable[str] | None) -> Any:
        if tokens is None:
            return None
        known = self._decoding_engine.definition.id_of(tokens) if type(tokens) is str else None
        if known is not None:
            return known

        definition, roles = self.engine.definition, set(self.all_special_tokens)

        def id_of(token: str) -> int | None:
            if not isinstance(token, str | AddedToken):
                raise TypeError(f"a token must be a string, not {token!r}")
            token_id = definition.id_of(str(token))
            if token_id is None and str(token) in roles:
                token_id = definition.id_of_text(str(token))
            return definition.unknown_id if token_id is None else token_id

        return id_of(tokens) if isinstance(tokens, str | AddedToken) else list(map(id_of, tokens))

    def convert_ids_to_tokens(self, ids: Any, skip_special_tokens: bool = False) -> Any:
        """A hole gives `""`, and an id past the end `None`."""
        tokens = self._decoding_engine.definition.tokens
        if type(ids) is int or isinstance(ids := _listed(ids), Integral):
            token_id = check_id(ids)
            return tokens[token_id] if token_id < len(tokens) else None
        skipped = set(self.all_special_ids) if skip_special_tokens else ()
        checked = (i if type(i) is int and i >= 0 else check_id(_listed(i)) for i in ids)
        return [tokens[i] if i < len(tokens) else None for i in checked if i not in skipped]

    def _extend_vocabulary(
        self, new_tokens: Sequence[str | AddedToken], special_tokens: bool = False
    ) -> int:
        old = self.engine.definition
        roles = set(self.all_special_tokens).intersection(map(str, new_tokens))
        special = {text for text in roles if not stays_ordinary(old, text)}
        tokens = [as_added(token, special_tokens or str(token) in special) for token in new_tokens]
        self._state.edit(lambda definition: definition.with_tokens(t for t in tokens if t.content))
        return len(self) - len(old.tokens)

    def save_vocabulary(
        self, save_directory: StrPath, filename_prefix: str | None = None
    ) -> tuple[str]:
        """Write the list that `vocab_path=` reads. `save_pretrained` does not need it."""
        name = f"{filename_prefix}-vocab.json" if filename_prefix else "vocab.json"
        tokens = json.dumps(self.engine.definition.vocabulary.tokens, ensure_ascii=False)
        replace_files(Path(save_directory), {name: tokens.encode()})
        return (str(Path(save_directory, name)),)

    def convert_tokens_to_string(self, tokens: Sequence[str]) -> str:
        return self._decoding_engine.decoder.decode_tokens([t for t in tokens if t is not None])

    def decode(
        self,
        token_ids: Any,
        skip_special_tokens: bool = False,
        clean_up_tokenization_spaces: bool | None = None,
        **kwargs: Any,
    ) -> Any:
        """The text of an id, or of a list, array or tensor of them. A batch gives a list."""
        ids = [token_ids] if type(token_ids) is int else token_ids
        if type(ids) is not list or (ids and type(ids[0]) is not int):
            ids = _id_list(token_ids)
            if ids and isinstance(ids[0], list | tuple):
                return self.batch_decode(ids, skip_special_tokens, clean_up_tokenization_spaces)
        text = self._decoding_engine.decoder.decode(ids, skip_special_tokens)
        if clean_up_tokenization_spaces is None:
            clean_up_tokenization_spaces = self.clean_up_tokenization_spaces
        return clean_up(text) if clean_up_tokenization_spaces else text

    def batch_decode(
        self,
        sequences: Any,
        skip_special_tokens: bool = False,
        clean_up_tokenization_spaces: bool | None = None,
        **kwargs: Any,
    ) -> list[str]:
        options = skip_special_tokens, clean_up_tokenization_spaces
        rows = list(_listed(sequences))
        # transformers 5 reads a flat list as one text, and 4 as one text for each id.
        if rows and not IS_V4 and isinstance(_listed(rows[0]), Integral):
            rows = [rows]
        return [self.decode(ids, *options) for ids in rows]


def as_added(token: str | AddedToken, special: bool) -> Added:
    if isinstance(token, str):
        return Added(token, normalized=not special, special=special)
    if not isinstance(token, AddedToken):
        raise TypeError(f"a token must be a string or an AddedToken, not {token!r}")
    added = Added.of(token)
    return added._replace(special=added.special or special)


def _id_list(token_ids: Any) -> list[Any]:
    ids = _listed(token_ids)
    if isinstance(ids, str | bytes) or not isinstance(ids, Iterable | Integral):
        raise TypeError(f"token ids must be integers, not {token_ids!r:.60}")
    ids = list(ids) if isinstance(ids, Iterable) else [ids]
    return ids if not ids or type(ids[0]) is int else list(map(_listed, ids))


def _listed(value: Any) -> Any:
    if isinstance(value, Mapping):
        value = value["input_ids"]
    return value.tolist() if hasattr(value, "tolist") else value
