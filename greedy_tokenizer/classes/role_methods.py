"""The methods of both classes for roles, such as `eos_token`. A role is text, not a spelling."""

from collections.abc import Iterable, Mapping
from copy import deepcopy
from functools import wraps
from typing import Any

from transformers import PreTrainedTokenizerBase

from ..definition.roles import stays_ordinary
from ..definition.vocabulary import check_id
from ..support.internals import ROLE_RECORDS
from .vocabulary_methods import VocabularyMethods

_ROLE_IDS = "_token_id", "_tokens_ids"


class RoleMethods(VocabularyMethods):
    def __getattr__(self, name: str) -> Any:
        if not (name.endswith(_ROLE_IDS) and self._is_role(role := name.rpartition("_")[0])):
            return super().__getattr__(name)
        text = super().__getattr__(role)
        if isinstance(text, str):
            return self._ids_of_texts([text])[0]
        return text and self._ids_of_texts(text)

    def __setattr__(self, name: str, value: Any) -> None:
        role = name.rpartition("_")[0]
        if name.endswith(_ROLE_IDS) and value is not None and self._is_role(role):
            is_list = name.endswith("s")
            name, value = role, list(map(self._text_of, value)) if is_list else self._text_of(value)
        super().__setattr__(name, value)

    @property
    def all_special_ids(self) -> list[Any]:
        return self._ids_of_texts(self.all_special_tokens)

    @wraps(PreTrainedTokenizerBase.add_special_tokens)
    def add_special_tokens(
        self, special_tokens_dict: Mapping[str, Any], *args: Any, **kwargs: Any
    ) -> int:
        given, definition = dict(special_tokens_dict or {}), self.engine.definition
        ordinary = {
            role: given.pop(role)
            for role, token in list(given.items())
            if role.endswith("_token") and self._is_role(role) and isinstance(token, str)
            if stays_ordinary(definition, token)
        }
        roles = deepcopy({name: vars(self)[name] for name in ROLE_RECORDS if name in vars(self)})
        edge_ids = dict(self._state.role_ids)
        try:
            count: int = super().add_special_tokens(given, *args, **kwargs)
        except BaseException:  # the stock method sets each role before it looks at the next
            self.__dict__.update(roles)
            self._state.role_ids = edge_ids
            self._state.edit(lambda _: definition)
            raise
        for role, text in ordinary.items():
            setattr(self, role, text)
        return count

    def _is_role(self, name: str) -> bool:
        return name in self.SPECIAL_TOKENS_ATTRIBUTES or name == "extra_special_tokens"

    def _ids_of_texts(self, texts: Iterable[str]) -> list[int | None]:
        definition = self.engine.definition
        return [
            definition.unknown_id if i is None else i for i in map(definition.id_of_text, texts)
        ]

    def _text_of(self, token_id: Any) -> str:
        if not self.convert_ids_to_tokens(token_id):
            raise ValueError(f"no token has the id {token_id}")
        return self.engine.definition.text_of(
            check_id(token_id.item() if hasattr(token_id, "item") else token_id)
        )
