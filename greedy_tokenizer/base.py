"""The methods of both classes that make, copy and save a tokenizer."""

import copy
import json
import logging
import operator
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

from transformers import AutoTokenizer
from transformers.dynamic_module_utils import init_hf_modules

from .definition import Added, Definition
from .engine import MatcherSource
from .files import StrPath
from .hub import push_files
from .inspection import inspect_tokenizer
from .loading import take_definition
from .methods_encoding import EncodingMethods
from .methods_template import FLAGS
from .methods_vocabulary import as_added
from .mocking import ProcToken, make_greedy
from .saving import TOKENIZER_FILE, save_folder, saved_files
from .settings import LISTED, for_this_version, renamed_tokens, settings_of, special_tokens_in
from .sources import Source
from .spelling import Spelling
from .state import State
from .training import train
from .vocab_files import source_of_file


class GreedyBase(EncodingMethods):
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

    @classmethod
    def convert_to_native_format(cls, **kwargs: Any) -> dict[str, Any]:
        """transformers 5 would take `tokenizer.json` apart here. The constructor reads it whole."""
        return kwargs

    @classmethod
    def mock_tokenizer(
        cls,
        old_tokenizer: Any,
        substitute_space: bool = True,
        proc_token: ProcToken | None = None,
        add_prefix_space: bool | None = None,
        keep_word_boundaries: bool = False,
        **overrides: Any,
    ) -> Self:
        """A greedy tokenizer in which every id means what it does in `old_tokenizer`.

        It splits text differently, so a model that was trained with the old one does worse.

        >>> gpt2 = AutoTokenizer.from_pretrained("openai-community/gpt2")
        >>> GreedyTokenizerFast.mock_tokenizer(gpt2).tokenize("Hello world")
        ['Hello', 'Ġworld']
        """
        # By attribute, because remote code has its own copy of this class.
        if hasattr(old_tokenizer, "_follow_roles") and not old_tokenizer._definition.foreign:
            definition = Definition.from_json(old_tokenizer._definition.to_json())
            source = Source(definition, settings_of(old_tokenizer), is_greedy=True)
        else:
            source = inspect_tokenizer(old_tokenizer)
        options = substitute_space, proc_token, add_prefix_space, keep_word_boundaries
        return cls(**make_greedy(source, *options, **overrides))

    @classmethod
    def from_other_pretrained(
        cls, name: StrPath, mock_kwargs: Mapping[str, Any] | None = None, **kwargs: Any
    ) -> Self:
        """Mock what `AutoTokenizer.from_pretrained(name, **kwargs)` loads."""
        return cls.mock_tokenizer(load_other(name, **kwargs), **mock_kwargs or {})

    @classmethod
    def from_vocab_file(cls, path: StrPath, **kwargs: Any) -> Self:
        """Open a vocabulary: RWKV World, tiktoken, SentencePiece, `tokenizer.json` or plain JSON.

        Takes the keywords of `mock_tokenizer`.
        """
        source = source_of_file(path, kwargs)
        return cls(**make_greedy(source, **kwargs))

    @classmethod
    def from_pretrained(
        cls, pretrained_model_name_or_path: StrPath, *args: Any, **kwargs: Any
    ) -> Any:
        try:
            return super().from_pretrained(pretrained_model_name_or_path, *args, **kwargs)
        except json.JSONDecodeError as error:
            name = (
                TOKENIZER_FILE if '"added_tokens"' in error.doc[:200] else "tokenizer_config.json"
            )
            raise ValueError(
                f"{name} in {pretrained_model_name_or_path} is not valid JSON, or is cut short: "
                f"{error}"
            ) from None

    def train_new_from_iterator(
        self,
        text_iterator: Iterable[Any],
        vocab_size: int,
        length: int | None = None,
        new_special_tokens: list[Any] | None = None,
        special_tokens_map: dict[str, str] | None = None,
        **kwargs: Any,
    ) -> Self:
        """A tokenizer like this one with a new vocabulary. `kwargs` go to the stock trainer."""
        definition, new_names = self._definition, special_tokens_map or {}
        old = {name: Added(name) for name in self.all_special_tokens}
        old = {t.content: t for _, t in sorted(definition.added.items()) if t.special} | {
            name: token for name, token in old.items() if name not in definition.added_ids
        }
        special = [token._replace(content=new_names.get(name, name)) for name, token in old.items()]
        special += [as_added(token, True) for token in new_special_tokens or []]
        settings = renamed_tokens(settings_of(self), new_names)
        settings[LISTED] = settings.get(LISTED, []) + list(map(str, new_special_tokens or []))
        trained = train(definition, text_iterator, vocab_size, length, special, new_names, kwargs)
        return type(self)(**{"vocab": trained, **settings})

    def save_pretrained(
        self,
        save_directory: StrPath,
        legacy_format: bool | None = None,
        filename_prefix: str | None = None,
        push_to_hub: bool = False,
        **kwargs: Any,
    ) -> tuple[str, ...]:
        """Write a folder that loads with either class, and without this package."""
        folder, prefix = Path(save_directory), f"{filename_prefix}-" if filename_prefix else ""
        files = saved_files(
            self, self._state.current(), prefix, kwargs.get("save_jinja_files", True)
        )
        save_folder(folder, files, prefix)
        if push_to_hub:
            push_files(files, kwargs.pop("repo_id", None) or folder.resolve().name, **kwargs)
        return tuple(
            str(folder / name) for name in sorted(files, key=lambda name: name.endswith(".py"))
        )

    def push_to_hub(self, repo_id: str, **kwargs: Any) -> Any:
        """Upload the files of `save_pretrained` in one commit. A new repo is private by default."""
        return push_files(saved_files(self, self._state.current()), repo_id, **kwargs)

    def __getstate__(self) -> dict[str, Any]:
        # Which warnings were shown must not change the fingerprint that `datasets` takes.
        return self.__dict__ | {"deprecation_warnings": {}}

    def __copy__(self) -> Self:
        return _rebuilt(type(self), self.__getstate__())

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return _rebuilt(type(self), copy.deepcopy(self.__getstate__(), memo))

    def __reduce__(self) -> tuple[Any, ...]:
        rebuild = _Call(_rebuilt, type(self), self.__getstate__())
        if not __name__.startswith("transformers_modules."):
            return rebuild.__reduce__()
        # Another process can import remote code only after transformers has extended its path.
        return operator.getitem, ((_Call(init_hf_modules), rebuild), 1)


class _Call:
    """Unpickles as the result of a call."""

    def __init__(self, function: Any, *args: Any) -> None:
        self._recipe = function, args

    def __reduce__(self) -> tuple[Any, ...]:
        return self._recipe


def _rebuilt(kind: type[Any], state: dict[str, Any]) -> Any:
    tokenizer = object.__new__(kind)
    tokenizer.__dict__.update(state)
    return tokenizer


def load_other(name: StrPath, **kwargs: Any) -> Any:
    # Left at None, transformers would ask at the terminal whether to run a repo's code.
    return AutoTokenizer.from_pretrained(
        name, **kwargs | {"trust_remote_code": bool(kwargs.get("trust_remote_code"))}
    )


def _is_not_about_our_class(record: logging.LogRecord) -> bool:
    """transformers 4 warns that our saved class is the stock one, which is on purpose."""
    message = record.getMessage()
    return not ("is not the same type" in message and "is 'GreedyTokenizer" in message)


logging.getLogger("transformers.tokenization_utils_base").addFilter(_is_not_about_our_class)
