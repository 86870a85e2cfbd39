"""The methods of both classes that make a tokenizer from another, or from a file."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

from transformers import AutoTokenizer

from ..sources.documents import Source
from ..sources.inspection import inspect_tokenizer
from ..sources.mocking import ProcToken, make_greedy
from ..sources.retraining import train
from ..sources.vocab_files import source_of_file
from ..spec.definition import Added, Definition
from ..storage.files import StrPath
from ..storage.settings import LISTED, renamed_tokens, settings_of
from .saving_methods import SavingMethods
from .vocabulary_methods import as_added


class MakingMethods(SavingMethods):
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
        if hasattr(old_tokenizer, "_follow_roles") and not old_tokenizer.engine.definition.foreign:
            definition = Definition.from_json(old_tokenizer.engine.definition.to_json())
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
        settings[LISTED] = settings.get(LISTED, []) + list(map(str, new_special_tokens or []))
        trained = train(definition, text_iterator, vocab_size, length, special, new_names, kwargs)
        return type(self)(**{"vocab": trained, **settings})


def load_other(name: StrPath, **kwargs: Any) -> Any:
    # Left at None, transformers would ask at the terminal whether to run a repo's code.
    return AutoTokenizer.from_pretrained(
        name, **kwargs | {"trust_remote_code": bool(kwargs.get("trust_remote_code"))}
    )
