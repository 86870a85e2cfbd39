"""The methods of both classes that make a tokenizer from another, or from a file."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Self

from ..definition.definition import Added, Definition
from ..definition.prefix_space import has_prefix_space
from ..definition.vocabulary import WordRule
from ..sources.documents import Source
from ..sources.inspection import inspect_tokenizer
from ..sources.mocking import ProcToken, make_greedy, origin_of
from ..sources.retiring import retired_for_chat
from ..sources.retraining import train
from ..sources.vocab_files import source_of_file
from ..storage.files import StrPath
from ..storage.settings import ROLE_LIST, renamed_tokens, settings_of
from .loading_methods import open_rwkv
from .saving_methods import SavingMethods
from .vocabulary_methods import as_added


class MakingMethods(SavingMethods):
    # Whether some text gets other ids than from the source. None unless this was just mocked.
    ids_differ_from_source: bool | None = None

    @classmethod
    def mock_tokenizer(
        cls,
        old_tokenizer: Any,
        substitute_space: bool = True,
        proc_token: ProcToken | None = None,
        add_prefix_space: bool | None = None,
        keep_word_boundaries: bool = False,
        *,
        retire_tokens: bool = True,
        **overrides: Any,
    ) -> Self:
        """A greedy tokenizer in which every id means what it does in `old_tokenizer`.

        It splits text differently, so a model that was trained with the old one does worse.
        The chat template's own text keeps its ids, because the few tokens that would change them
        are retired from matching. `retire_tokens=False` leaves them in.

        >>> from transformers import AutoTokenizer
        >>> gpt2 = AutoTokenizer.from_pretrained("openai-community/gpt2")
        >>> GreedyTokenizerFast.mock_tokenizer(gpt2).tokenize("Hello world")
        ['Hello', 'Ġworld']
        """
        # By attribute, because remote code has its own copy of this class.
        if (
            hasattr(old_tokenizer, "_follow_roles")
            and not old_tokenizer.engine.definition.replaced_backend
        ):
            definition = Definition.from_json(old_tokenizer.engine.definition.to_json())
            source = Source(definition, settings_of(old_tokenizer), is_greedy=True)
        else:
            source = inspect_tokenizer(old_tokenizer)
        return cls._from_source(
            source,
            substitute_space=substitute_space,
            proc_token=proc_token,
            add_prefix_space=add_prefix_space,
            keep_word_boundaries=keep_word_boundaries,
            retire_tokens=retire_tokens,
            **overrides,
        )

    @classmethod
    def from_other_pretrained(
        cls, name: StrPath, mock_kwargs: Mapping[str, Any] | None = None, **kwargs: Any
    ) -> Self:
        """Mock what `AutoTokenizer.from_pretrained(name, **kwargs)` loads."""
        other = open_rwkv(cls, name, kwargs) or load_other(name, **kwargs)
        return cls.mock_tokenizer(other, **mock_kwargs or {})

    @classmethod
    def from_vocab_file(cls, path: StrPath, **kwargs: Any) -> Self:
        """Open a vocabulary: RWKV World, tiktoken, SentencePiece, `tokenizer.json` or plain JSON.

        Takes the keywords of `mock_tokenizer`.
        """
        source = source_of_file(path, kwargs)
        return cls._from_source(source, **kwargs)

    @classmethod
    def _from_source(
        cls,
        source: Source,
        retire_tokens: bool = True,
        new_special_tokens: list[Any] | None = None,
        **options: Any,
    ) -> Self:
        if not retire_tokens and source.is_greedy and source.definition.retired:
            raise ValueError(
                "this tokenizer is greedy already, and keeps the tokens that it has retired. For "
                "retire_tokens=False, mock the tokenizer that it was made from."
            )
        if new_special_tokens:
            options[ROLE_LIST] = [
                *(source.settings | options).get(ROLE_LIST, []),
                *new_special_tokens,
            ]
        mock = cls(**make_greedy(source, **options))
        splits_otherwise = not _matches_greedily(source)
        if retire_tokens and mock.chat_template and splits_otherwise:
            retired = retired_for_chat(mock, source.encode)
            mock._state.edit(lambda old: replace(old, retired=old.retired | retired))
        mock.ids_differ_from_source = (
            splits_otherwise
            or options.get("proc_token") is not None
            or mock.add_prefix_space != has_prefix_space(source.definition)
        )
        mock.origin = origin_of(
            source, mock.origin, mock.ids_differ_from_source, retire_tokens, options
        )
        return mock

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
        definition, new_names = self.engine.definition, special_tokens_map or {}
        old = {name: Added(name) for name in self.all_special_tokens}
        old = {t.content: t for _, t in sorted(definition.added.items()) if t.special} | {
            name: token for name, token in old.items() if name not in definition.added_ids
        }
        special = [token._replace(content=new_names.get(name, name)) for name, token in old.items()]
        special += [as_added(token, True) for token in new_special_tokens or []]
        settings = renamed_tokens(settings_of(self), new_names)
        settings[ROLE_LIST] = settings.get(ROLE_LIST, []) + list(map(str, new_special_tokens or []))
        trained = train(definition, text_iterator, vocab_size, length, special, new_names, kwargs)
        return type(self)(**{"vocab": trained, **settings})


def _matches_greedily(source: Source) -> bool:
    """As WordPiece does, and any tokenizer whose tokens are whole words or single letters."""
    if source.is_greedy:
        return not source.is_bare_bpe
    definition, words = source.definition, source.definition.vocabulary.words
    is_word_piece = words.max_chars != WordRule().max_chars  # BPE has no limit on a word
    ordinary = (t for i, t in enumerate(definition.tokens) if i not in definition.added)
    return words.kind == "whole" or is_word_piece or all(len(token) <= 1 for token in ordinary)


def load_other(name: StrPath, **kwargs: Any) -> Any:
    from transformers import AutoTokenizer  # only now, because it imports PyTorch

    # Left at None, transformers would ask at the terminal whether to run a repo's code.
    return AutoTokenizer.from_pretrained(
        name, **kwargs | {"trust_remote_code": bool(kwargs.get("trust_remote_code"))}
    )
