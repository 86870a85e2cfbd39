"""The constructor that both classes share."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, ClassVar

from ..definition.definition import Added, Definition
from ..definition.roles import stays_ordinary
from ..definition.spelling import Spelling
from ..encoding.engine import ToolkitSource
from ..storage.files import StrPath
from ..storage.loading import take_definition
from ..storage.saving import TOKENIZER_FILE
from ..storage.settings import (
    IS_V4,
    NAMED_ROLES,
    OLD_EDGES,
    ROLE_LIST,
    for_this_version,
    special_tokens_in,
)
from .making_methods import MakingMethods
from .source_settings import SourceSettings
from .state import State
from .template_methods import FLAGS
from .vocabulary_methods import as_added


class GreedyBase(MakingMethods, SourceSettings):
    vocab_files_names: ClassVar[dict[str, str]] = {
        "vocab_path": "vocab.json",
        "tokenizer_file": TOKENIZER_FILE,
    }
    _toolkit: ClassVar[ToolkitSource]

    def __init__(
        self,
        vocab: Iterable[str] | Mapping[str, int] | None = None,
        vocab_path: StrPath | None = None,
        *,
        spelling: Spelling | None = None,
        **kwargs: Any,
    ) -> None:
        """`vocab` is a list of tokens, indexed by id, or a dict from token to id.

        `vocab_path` is a JSON file with either. `spelling` is "text" or "byte-level", and is told
        from the tokens by default. The other keywords are those of any Hugging Face tokenizer.
        """
        definition, ordinary = take_definition(vocab, vocab_path, spelling, kwargs)
        self.origin = kwargs.pop("origin", None)
        flags = {name: kwargs.pop(name, None) for name in FLAGS}
        if definition.unknown_id is not None:
            kwargs.setdefault("unk_token", definition.text_of(definition.unknown_id))
        self._state = State(definition, type(self)._toolkit)
        for role, text in kwargs.pop(OLD_EDGES).items():
            if (token_id := definition.id_of_text(text)) is not None:
                self._state.role_ids[role.removesuffix("_token")] = token_id
        super().__init__(**self._stock_arguments(), **for_this_version(kwargs))

        self.init_kwargs |= {"vocab_path": vocab_path and str(vocab_path), "spelling": spelling}

        self._state.edit(lambda old: old.with_tokens(self._special_tokens(old, kwargs, ordinary)))
        self._is_built = True
        self._follow_roles()
        for name, value in flags.items():
            if value is not None:
                setattr(self, name, value)

    def _special_tokens(
        self, definition: Definition, settings: dict[str, Any], ordinary: list[str]
    ) -> Iterator[Added]:
        """What the constructor's roles add, or make special."""
        objects = {str(t): t for t in special_tokens_in(settings) if not isinstance(t, str)}
        asked_for = {*objects, *getattr(self, ROLE_LIST if IS_V4 else NAMED_ROLES)}
        for text in filter(None, self.all_special_tokens):
            if text in ordinary and definition.id_of_text(text) is not None:
                continue
            if text in asked_for or not stays_ordinary(definition, text):
                known = definition.added.get(definition.added_ids.get(text, -1))
                yield (known or as_added(objects.get(text, text), True))._replace(special=True)

    def _stock_arguments(self) -> dict[str, Any]:
        return {}
