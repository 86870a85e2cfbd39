"""The methods that both classes share. Each hands its work to a function of a lower layer."""

import copy
import json
import warnings
from collections.abc import Iterable, Mapping, Sequence
from functools import wraps
from numbers import Integral
from pathlib import Path
from typing import Any, ClassVar, Self

from tokenizers import AddedToken
from transformers import BatchEncoding, PreTrainedTokenizerBase

from ..calls.decode import decode_batch, decode_ids, listed
from ..calls.encode import FOR_MASKS, encode_inputs, encode_side, name_positionals
from ..calls.lazy_encodings import LazyEncodings
from ..calls.prefix import encode_prefix
from ..calls.shortcut import short_fields
from ..definition.prefix_space import has_prefix_space, with_prefix_space
from ..definition.spelling import Spelling
from ..definition.template import Slots, filled, type_ids_of
from ..definition.vocabulary import check_id
from ..encoding.engine import Engine, ToolkitSource
from ..sources.documents import Source
from ..sources.inspection import inspect_tokenizer, load_other
from ..sources.mocking import ProcToken, make_mock
from ..sources.origin import remember_origin
from ..sources.retraining import retrained_arguments
from ..sources.rwkv_repos import open_rwkv
from ..sources.vocab_files import source_of_file
from ..storage.files import StrPath, replace_files
from ..storage.folders import save_folder
from ..storage.loading import explain_failed_load, loading_options, take_draft
from ..storage.pushing import FOR_WEIGHTS, push_files
from ..storage.saving import TOKENIZER_FILE, saved_files
from ..storage.settings import FLAGS, for_this_version, settings_of
from ..support.internals import batch_encoding
from . import roles, source_settings
from .state import State

_Stock = PreTrainedTokenizerBase


class GreedyBase(PreTrainedTokenizerBase):
    vocab_files_names: ClassVar[dict[str, str]] = {
        "vocab_path": "vocab.json",
        "tokenizer_file": TOKENIZER_FILE,
    }
    _toolkit: ClassVar[ToolkitSource]
    _has_encodings: ClassVar[bool]
    # The stock class calls these methods on its way from text to ids and back. We do not.
    _BYPASSED: ClassVar[tuple[str, ...]] = (
        *("_encode_plus", "_batch_encode_plus", "_decode"),
        *("_switch_to_input_mode", "_switch_to_target_mode"),
    )
    _is_built = False  # false while the stock constructors run

    origin: dict[str, Any] | None = None  # where the vocabulary comes from, for the model card
    # Whether some text gets other ids than from the source. None unless this was just mocked.
    ids_differ_from_source: bool | None = None
    source_settings: dict[str, Any] | None = None  # of the source's own class, as they were mocked
    language_tokens: dict[str, str] | None = None  # those in a translation mock's two templates

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        for name in cls._BYPASSED:
            module = getattr(getattr(cls, name, None), "__module__", None) or __name__
            if not module.startswith(("transformers.tokenization_", __package__)):
                raise TypeError(
                    f"{cls.__name__} overrides {name}, which a greedy tokenizer never calls. "
                    "Override __call__, encode or decode instead."
                )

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
        draft = take_draft(vocab, vocab_path, spelling, kwargs)
        self._state = State(draft.definition, type(self)._toolkit, draft.edge_ids())
        if (unknown_id := draft.definition.unknown_id) is not None:
            kwargs.setdefault("unk_token", draft.definition.text_of(unknown_id))
        self.origin = kwargs.pop("origin", None)
        flags = {name: kwargs.pop(name, None) for name in FLAGS}
        of_source = source_settings.take_keywords(kwargs)

        super().__init__(**self._stock_arguments(), **for_this_version(kwargs))
        self.init_kwargs |= {"vocab_path": vocab_path and str(vocab_path), "spelling": spelling}
        source_settings.apply_keywords(self, of_source, kwargs)
        roles.add_initial_tokens(self, kwargs, draft.ordinary_tokens)
        self._is_built = True
        roles.follow_roles(self)
        for name, value in flags.items():
            if value is not None:
                setattr(self, name, value)

    def _stock_arguments(self) -> dict[str, Any]:
        return {}

    @property
    def engine(self) -> Engine:
        """The tokenizer as it is now: its `definition`, and the working parts made from that."""
        state = self._state
        return state.current() if state.watch else state.engine  # spares short calls a call

    @property
    def _decoding_engine(self) -> Engine:
        """As `engine`, but it does not look for backend edits that only concern encoding."""
        state = self._state
        return state.current(for_encoding=False) if state.watch else state.engine

    # Making a tokenizer

    @classmethod
    def from_pretrained(
        cls, pretrained_model_name_or_path: StrPath, *args: Any, **kwargs: Any
    ) -> Any:
        place = pretrained_model_name_or_path
        try:
            return super().from_pretrained(place, *args, **kwargs)
        except ValueError as error:
            # RWKV's layout is tried only after a failure, so other loads make no more requests.
            if tokenizer := open_rwkv(cls, place, kwargs):
                return tokenizer
            explain_failed_load(error, place)
            raise

    @classmethod
    def mock_tokenizer(
        cls,
        old_tokenizer: Any,
        substitute_space: bool | None = None,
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
        if isinstance(old_tokenizer, GreedyBase):
            definition = old_tokenizer.engine.definition
            source = Source(definition, settings_of(old_tokenizer), is_greedy=True)
        else:
            source = inspect_tokenizer(old_tokenizer)
        options = substitute_space, proc_token, add_prefix_space, keep_word_boundaries
        return make_mock(cls, source, *options, retire_tokens=retire_tokens, **overrides)

    @classmethod
    def from_other_pretrained(
        cls, name: StrPath, mock_kwargs: Mapping[str, Any] | None = None, **kwargs: Any
    ) -> Self:
        """Mock what `AutoTokenizer.from_pretrained(name, **kwargs)` loads."""
        other = open_rwkv(cls, name, kwargs) or load_other(name, **kwargs)
        mock = cls.mock_tokenizer(other, **mock_kwargs or {})
        place = Path(name, kwargs.get("subfolder") or "") if Path(name).is_dir() else name
        remember_origin(
            mock, other, place, kwargs.get("revision"), kwargs.get("local_files_only", False)
        )
        return mock

    @classmethod
    def from_vocab_file(cls, path: StrPath, **kwargs: Any) -> Self:
        """Open a vocabulary: RWKV World, tiktoken, SentencePiece, `tokenizer.json` or plain JSON.

        Takes the keywords of `mock_tokenizer`.
        """
        source = source_of_file(path, kwargs)
        return make_mock(cls, source, **kwargs)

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
        tokens = new_special_tokens or [], special_tokens_map or {}
        arguments = retrained_arguments(self, text_iterator, vocab_size, length, *tokens, kwargs)
        return type(self)(**arguments)

    # Encoding

    @wraps(_Stock.__call__)
    def __call__(
        self,
        text: Any = None,
        text_pair: Any = None,
        text_target: Any = None,
        text_pair_target: Any = None,
        add_special_tokens: bool = True,
        *more: Any,
        **options: Any,
    ) -> BatchEncoding:
        engine = self.engine
        only = text[0] if (in_list := type(text) is list and len(text) == 1) else text
        is_alone = type(only) is str and text_pair is text_target is None and not more
        if is_alone and (
            short := short_fields(
                self, engine, only, add_special_tokens, options, self.model_input_names, in_list
            )
        ):
            if not self._has_encodings:
                return batch_encoding(short[0])
            split, cut = self.split_special_tokens, short[1]
            request = ((only,),), in_list, add_special_tokens, split, False, cut
            return batch_encoding(short[0], LazyEncodings(engine, request, 1), 1)
        options = name_positionals("__call__", add_special_tokens, more, options)
        return encode_inputs(self, engine, text, text_pair, text_target, text_pair_target, options)

    @wraps(_Stock.encode)
    def encode(
        self,
        text: Any,
        text_pair: Any = None,
        add_special_tokens: bool = True,
        *more: Any,
        **options: Any,
    ) -> Any:
        engine = self.engine
        is_alone = type(text) is str and text_pair is None and not more
        if is_alone and (short := short_fields(self, engine, text, add_special_tokens, options)):
            return short[0]["input_ids"]
        options = name_positionals("encode", add_special_tokens, more, options)
        options["return_attention_mask"] = False
        return encode_side(self, engine, text, text_pair, options)["input_ids"]

    def encode_prefix(
        self,
        text: str,
        add_special_tokens: bool = True,
        *,
        split_special_tokens: bool | None = None,
    ) -> tuple[list[int], bytes]:
        """The ids that stay whatever follows `text`, and the bytes that are still open after them.

        >>> GreedyTokenizerFast(vocab=["a", "b", "bc"]).encode_prefix("ab")
        ([0], b'b')
        """
        split = self.split_special_tokens if split_special_tokens is None else split_special_tokens
        return encode_prefix(self.engine, text, add_special_tokens, split)

    def tokenize(
        self, text: Any, pair: Any = None, add_special_tokens: bool = False, **options: Any
    ) -> list[str]:
        if options.get("is_split_into_words") and isinstance(text, str):
            text = [text]
        ids = self.encode(text, pair, add_special_tokens, **options)
        return self.convert_ids_to_tokens(ids[0] if ids and isinstance(ids[0], list) else ids)

    # transformers 4 has the next two methods, and its own would not use our matcher.
    def encode_plus(
        self,
        text: Any,
        text_pair: Any = None,
        add_special_tokens: bool = True,
        *more: Any,
        **options: Any,
    ) -> BatchEncoding:
        options = name_positionals("encode_plus", add_special_tokens, more, options)
        return self(text, text_pair, **options)

    def batch_encode_plus(
        self,
        batch_text_or_text_pairs: Iterable[Any],
        add_special_tokens: bool = True,
        *more: Any,
        **options: Any,
    ) -> BatchEncoding:
        options = name_positionals("batch_encode_plus", add_special_tokens, more, options)
        return self(list(batch_text_or_text_pairs), **options)

    @wraps(_Stock.apply_chat_template)
    def apply_chat_template(self, *args: Any, **kwargs: Any) -> Any:
        if not kwargs.get("return_assistant_tokens_mask"):
            return super().apply_chat_template(*args, **kwargs)
        kwargs["tokenizer_kwargs"] = (kwargs.get("tokenizer_kwargs") or {}) | {FOR_MASKS: True}
        result = super().apply_chat_template(*args, **kwargs)
        if isinstance(encodings := getattr(result, "encodings", None), LazyEncodings):
            encodings.only_offsets = None
        return result

    # Decoding

    def decode(
        self,
        token_ids: Any,
        skip_special_tokens: bool = False,
        clean_up_tokenization_spaces: bool | None = None,
        **kwargs: Any,
    ) -> Any:
        """The text of an id, or of a list, array or tensor of them. A batch gives a list."""
        if (cleans := clean_up_tokenization_spaces) is None:
            cleans = self.clean_up_tokenization_spaces
        return decode_ids(self._decoding_engine, token_ids, skip_special_tokens, cleans)

    def batch_decode(
        self,
        sequences: Any,
        skip_special_tokens: bool = False,
        clean_up_tokenization_spaces: bool | None = None,
        **kwargs: Any,
    ) -> list[str]:
        if (cleans := clean_up_tokenization_spaces) is None:
            cleans = self.clean_up_tokenization_spaces
        if type(self).decode is not GreedyBase.decode:  # a subclass has its own
            return [self.decode(ids, skip_special_tokens, cleans, **kwargs) for ids in sequences]
        return decode_batch(self._decoding_engine, sequences, skip_special_tokens, cleans)

    def convert_tokens_to_string(self, tokens: Sequence[str]) -> str:
        return self._decoding_engine.decoder.decode_tokens([t for t in tokens if t is not None])

    # The vocabulary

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
        definition = self._decoding_engine.definition

        def id_of(token: str) -> int | None:
            if not isinstance(token, str | AddedToken):
                raise TypeError(f"a token must be a string, not {token!r}")
            token_id = definition.id_of(str(token))
            return definition.unknown_id if token_id is None else token_id

        if type(tokens) is str and (known := definition.id_of(tokens)) is not None:
            return known
        return id_of(tokens) if isinstance(tokens, str | AddedToken) else list(map(id_of, tokens))

    def convert_ids_to_tokens(self, ids: Any, skip_special_tokens: bool = False) -> Any:
        """A hole gives `""`, and an id past the end `None`."""
        definition = self._decoding_engine.definition
        tokens = definition.tokens
        if type(ids) is int or isinstance(ids := listed(ids), Integral):
            token_id = check_id(ids)
            return tokens[token_id] if token_id < len(tokens) else None
        skipped = definition.special_ids if skip_special_tokens else ()
        checked = (i if type(i) is int and i >= 0 else check_id(listed(i)) for i in ids)
        return [tokens[i] if i < len(tokens) else None for i in checked if i not in skipped]

    # Special tokens and the template

    def __getattr__(self, name: str) -> Any:
        if role := roles.role_of_id_attribute(self, name):
            return roles.ids_of(self, super().__getattr__(role))
        return super().__getattr__(name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in FLAGS and not self._is_built:
            return  # the stock constructors set defaults, which would change the template
        if value is not None and (role := roles.role_of_id_attribute(self, name)):
            name, value = role, roles.texts_of(self, value)
        source_settings.before_setting(self, name, value)
        super().__setattr__(name, value)
        if self._is_built and roles.is_role(self, name.removesuffix("_id")):
            roles.follow_roles(self)

    @property
    def all_special_ids(self) -> list[Any]:
        return roles.ids_of(self, self.all_special_tokens)

    @wraps(_Stock.add_special_tokens)
    def add_special_tokens(
        self, special_tokens_dict: Mapping[str, Any], *args: Any, **kwargs: Any
    ) -> int:
        ordinary, special = roles.ordinary_and_special(self, special_tokens_dict or {})
        with roles.undone_on_error(self):
            count: int = super().add_special_tokens(special, *args, **kwargs)
        for role, text in ordinary.items():
            setattr(self, role, text)
        return count

    # The template is the only record of these flags, so they cannot disagree with it.
    @property
    def add_bos_token(self) -> bool:
        return roles.has_edge(self, "bos_token")

    @add_bos_token.setter
    def add_bos_token(self, wanted: bool) -> None:
        roles.set_edge(self, "bos_token", bool(wanted))

    @property
    def add_eos_token(self) -> bool:
        return roles.has_edge(self, "eos_token")

    @add_eos_token.setter
    def add_eos_token(self, wanted: bool) -> None:
        roles.set_edge(self, "eos_token", bool(wanted))

    @property
    def add_prefix_space(self) -> bool:
        return has_prefix_space(self.engine.definition)

    @add_prefix_space.setter
    def add_prefix_space(self, wanted: bool) -> None:
        self._state.edit(lambda definition: with_prefix_space(definition, bool(wanted)))

    def update_post_processor(self) -> None:
        """Nothing is left to do: setting a flag or a token updates the template."""

    def num_special_tokens_to_add(self, pair: bool = False) -> int:
        return sum(slot.text is None for slot in self.engine.template.slots(pair))

    def build_inputs_with_special_tokens(
        self, token_ids_0: list[int], token_ids_1: list[int] | None = None
    ) -> list[int]:
        return filled(*self._slots_for(token_ids_0, token_ids_1))

    def create_token_type_ids_from_sequences(
        self, token_ids_0: list[int], token_ids_1: list[int] | None = None
    ) -> list[int]:
        return type_ids_of(*self._slots_for(token_ids_0, token_ids_1))

    def get_special_tokens_mask(
        self,
        token_ids_0: list[int],
        token_ids_1: list[int] | None = None,
        already_has_special_tokens: bool = False,
    ) -> list[int]:
        if already_has_special_tokens:
            special = set(self.all_special_ids)
            return [int(int(token_id) in special) for token_id in token_ids_0]
        slots, texts = self._slots_for(token_ids_0, token_ids_1)
        return filled(slots, [[0] * len(ids) for ids in texts], 1)

    def _slots_for(self, first: Any, second: Any) -> tuple[Slots, list[list[int]]]:
        is_pair = second is not None
        return self.engine.template.slots(is_pair), [[*first], [*second] if is_pair else []]

    # Saving and copying

    def save_pretrained(
        self,
        save_directory: StrPath,
        legacy_format: bool | None = None,
        filename_prefix: str | None = None,
        push_to_hub: bool = False,
        *,
        save_jinja_files: bool = True,
        **kwargs: Any,
    ) -> tuple[str, ...]:
        """Write a folder that loads with either class, and without this package.

        With `push_to_hub=True`, it takes `repo_id` and the keywords of `push_to_hub`.
        """
        folder, prefix = Path(save_directory), f"{filename_prefix}-" if filename_prefix else ""
        unused = [] if push_to_hub else sorted(kwargs.keys() - FOR_WEIGHTS)
        # No error, because pipelines and trainers hand on whatever they give to their model.
        for name in ["legacy_format", *unused] if legacy_format else unused:
            warnings.warn(f"save_pretrained has no use for {name}= here", stacklevel=2)
        files = saved_files(self, prefix, save_jinja_files)
        save_folder(folder, files)
        if push_to_hub:
            push_files(files, kwargs.pop("repo_id", None) or folder.resolve().name, **kwargs)
        return tuple(str(folder / name) for name in files)

    def push_to_hub(
        self, repo_id: str, *args: Any, save_jinja_files: bool = True, **kwargs: Any
    ) -> Any:
        """As the stock method, but a new repo is private by default, and gets no empty card."""
        files = saved_files(self, jinja_files=save_jinja_files)
        return push_files(files, repo_id, *args, **kwargs)

    def save_vocabulary(
        self, save_directory: StrPath, filename_prefix: str | None = None
    ) -> tuple[str]:
        """Write the list that `vocab_path=` reads. `save_pretrained` does not need it."""
        name = f"{filename_prefix}-vocab.json" if filename_prefix else "vocab.json"
        tokens = json.dumps(self.engine.definition.vocabulary.tokens, ensure_ascii=False)
        replace_files(Path(save_directory), {name: tokens.encode()})
        return (str(Path(save_directory, name)),)

    def __getstate__(self) -> dict[str, Any]:
        # Which warnings were shown must not change the fingerprint that `datasets` takes.
        return self.__dict__ | {"deprecation_warnings": {}}

    def __copy__(self) -> Self:
        return _rebuilt(type(self), self.__getstate__())

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return _rebuilt(type(self), copy.deepcopy(self.__getstate__(), memo))

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuilt, (type(self), self.__getstate__())

    # What transformers calls on a tokenizer. Most of these names are private to it.

    @classmethod
    def _from_pretrained(cls, paths: dict[str, str | None], *args: Any, **kwargs: Any) -> Any:
        return super()._from_pretrained(paths, *args, **loading_options(paths, kwargs))

    @classmethod
    def convert_to_native_format(cls, **kwargs: Any) -> dict[str, Any]:
        """transformers 5 would take `tokenizer.json` apart here. The constructor reads it whole."""
        return kwargs

    @classmethod
    def _patch_mistral_regex(cls, tokenizer: Any, *args: Any, **kwargs: Any) -> Any:
        """transformers would put Mistral's word pattern in the place of our matching."""
        return tokenizer

    def _add_tokens(self, new_tokens: Any, special_tokens: bool = False) -> int:
        if not self._is_built:
            return 0  # the stock constructors differ in what they add, so ours does it afterwards
        return roles.add_tokens(self, new_tokens, special_tokens)

    def _convert_token_to_id(self, token: str) -> Any:
        return self.convert_tokens_to_ids(token)

    def _convert_id_to_token(self, index: int) -> Any:
        return self.convert_ids_to_tokens(index)

    def _decode(self, *args: Any, **kwargs: Any) -> Any:
        return self.decode(*args, **kwargs)

    @property
    def _build_translation_inputs(self) -> Any:
        """The translation pipeline passes its languages only to a tokenizer that has this."""
        return source_settings.translation_inputs_of(self)


def _rebuilt(kind: type[Any], state: dict[str, Any]) -> Any:
    tokenizer = object.__new__(kind)
    tokenizer.__dict__.update(state)
    return tokenizer
