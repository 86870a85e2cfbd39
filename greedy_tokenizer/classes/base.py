"""The constructor that both classes share."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

from ..encoding.engine import MatcherSource
from ..spec.spelling import Spelling
from ..storage.files import StrPath
from ..storage.loading import take_definition
from ..storage.saving import TOKENIZER_FILE
from ..storage.settings import for_this_version, special_tokens_in
from .making_methods import MakingMethods
from .state import State
from .template_methods import FLAGS
from .vocabulary_methods import as_added


class GreedyBase(MakingMethods):
    vocab_files_names: ClassVar[dict[str, str]] = {
        "vocab_path": "vocab.json",
        "tokenizer_file": TOKENIZER_FILE,
    }
    _matcher: ClassVar[MatcherSource]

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
        flags = {name: kwargs.pop(name, None) for name in FLAGS}
        if definition.unknown_id is not None:
            kwargs.setdefault("unk_token", definition.tokens[definition.unknown_id])
        self._state = State(definition, type(self)._matcher)
        super().__init__(**self._stock_arguments(), **for_this_version(kwargs))

        self.init_kwargs |= {"vocab_path": vocab_path and str(vocab_path), "spelling": spelling}

        given = {str(token): token for token in special_tokens_in(kwargs)}
        special = []
        for name in filter(None, self.all_special_tokens):
            token_id = definition.id_of(name)
            if name not in ordinary or token_id is None:
                known = definition.added.get(token_id) if token_id is not None else None
                special.append(
                    known._replace(special=True) if known else as_added(given.get(name, name), True)
                )
        self._state.edit(lambda old: old.with_tokens(special))
        self._is_built = True
        self._follow_roles()
        for name, value in flags.items():
            if value is not None:
                setattr(self, name, value)

    def _stock_arguments(self) -> dict[str, Any]:
        return {}
