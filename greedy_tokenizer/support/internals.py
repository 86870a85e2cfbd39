"""All that we use of other libraries without their promise, so that there is one place to mend."""

import ctypes
from typing import Any

from transformers import BatchEncoding, PreTrainedTokenizerBase, PreTrainedTokenizerFast
from transformers.utils import PushToHubMixin

ROLE_RECORDS = "_special_tokens_map", "_extra_special_tokens"  # a tokenizer's attributes
TARGET_SWITCH = "_switch_to_target_mode"  # a method of the classes that have a target template
NONE_IF_MISSING = {"_raise_exceptions_for_missing_entries": False}  # for `cached_file`
SLOW_TWIN = "__slow_tokenizer"  # a keyword that transformers 4 gives to a fast constructor
NO_REFERENCE_COUNTS = {"_nrt": False}  # an option of numba's
TIKTOKEN_RANKS = "_mergeable_ranks"
RAY_DASHBOARD_START = "ray._private.node.Node.start_api_server"
RAY_IS_CLUSTER = "ray._private.ray_constants.ENABLE_RAY_CLUSTER"
_HANDLE_START = ctypes.c_char * 16


class PrivateMethods(PreTrainedTokenizerBase):
    """The private methods that transformers calls, each handing over to one of ours."""

    def _convert_token_to_id(self, token: str) -> Any:
        return self.convert_tokens_to_ids(token)

    def _convert_id_to_token(self, index: int) -> Any:
        return self.convert_ids_to_tokens(index)

    def _decode(self, *args: Any, **kwargs: Any) -> Any:
        return self.decode(*args, **kwargs)

    def _add_tokens(self, new_tokens: Any, special_tokens: bool = False) -> int:
        return self._extend_vocabulary(new_tokens, special_tokens)

    @classmethod
    def _from_pretrained(cls, paths: dict[str, str | None], *args: Any, **kwargs: Any) -> Any:
        return super()._from_pretrained(paths, *args, **cls._loading_options(paths, kwargs))

    @classmethod
    def _patch_mistral_regex(cls, tokenizer: Any, *args: Any, **kwargs: Any) -> Any:
        """transformers would put Mistral's word pattern in the place of our matching."""
        return tokenizer

    @property
    def _build_translation_inputs(self) -> Any:
        """The translation pipeline passes its languages only to a tokenizer that has this."""
        return self._translation_inputs if self._translates else None


class PrivateBackend(PreTrainedTokenizerFast):
    """Once a tokenizer is built, what the stock class takes for its backend is the lent one."""

    @property
    def _tokenizer(self) -> Any:
        return self._state.lend() if self._is_built else self.__dict__.get("_tokenizer")

    @_tokenizer.setter
    def _tokenizer(self, backend: Any) -> None:
        if self._is_built:
            self._state.adopt(backend)
        else:
            self.__dict__["_tokenizer"] = backend


class PrivateUpload(PushToHubMixin):
    """`push_to_hub` ends in `commit`, which may go on to the `stock_commit`."""

    stock_commit = PushToHubMixin._upload_modified_files

    def _upload_modified_files(
        self, folder: str, repo_id: str, files_timestamps: Any, **options: Any
    ) -> Any:
        return self.commit(folder, repo_id, **options)


def llvm_value(numba_array: Any) -> Any:
    return numba_array._getvalue()


def shared_part(handle: Any) -> bytes:
    """Equal for two handles of one `tokenizers` component, as long as one of them is kept.

    Each read of `backend.model` makes a new handle, and the only public way to compare two is to
    write out the whole vocabulary. The first bytes of a handle hold the address of what it shares.
    """
    return _HANDLE_START.from_address(id(handle) + object.__basicsize__).raw


def batch_encoding(data: dict[str, Any], encodings: Any = None, texts: int | None = None) -> Any:
    """Its constructor takes longer than encoding a short text does.

    The three commonest methods go straight to `encodings`, which then need not make any.
    """
    result = object.__new__(BatchEncoding)
    result.data, result._encodings, result._n_sequences = data, encodings, texts
    if texts:
        result.word_ids, result.sequence_ids = encodings.word_ids, encodings.sequence_ids
        result.tokens = encodings.tokens
    return result


def call_as_stock_class(tokenizer: Any, backend: Any, *texts: Any, **options: Any) -> Any:
    twin = object.__new__(PreTrainedTokenizerFast)
    twin.__dict__.update(tokenizer.__dict__, _tokenizer=backend)
    return twin(*texts, **options)


def length_strategies(tokenizer: Any, options: dict[str, Any]) -> tuple[Any, Any, Any]:
    """How to pad, how to truncate, and to what length, with transformers' own checks."""
    return tokenizer._get_padding_truncation_strategies(**options)[:3]


def warn_of_length(
    tokenizer: Any, length: int, limit: int | None = None, verbose: bool = True
) -> None:
    tokenizer._eventual_warn_about_too_long_sequence(range(length), limit, verbose)


def processor_class_of(tokenizer: Any) -> str | None:
    return tokenizer._processor_class


def tiktoken_parts(encoding: Any) -> tuple[dict[bytes, int], dict[str, int], str]:
    """The ranks, the special tokens and the word pattern."""
    return encoding._mergeable_ranks, encoding._special_tokens, encoding._pat_str


def checking_gguf_reader(gguf: Any) -> Any:
    class Reader(gguf.GGUFReader):
        def _get(self, offset: int, dtype: Any, count: int = 1, **options: Any) -> Any:
            # Or else it would read a damaged array on past the end of the file, for ever.
            if len(values := super()._get(offset, dtype, count, **options)) < count:
                raise ValueError("it ends too soon")
            return values

    return Reader
