"""The private names of other libraries that we use, in one place to mend when they change.

The private methods that we override are at the end of `classes/base.py`.
"""

from functools import cache
from typing import Any

from tokenizers import Tokenizer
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
IS_V4 = "additional_special_tokens" in PreTrainedTokenizerBase.SPECIAL_TOKENS_ATTRIBUTES
ON_ASSIGNMENT = "greedy_tokenizer_on_assignment"


class PrivateUpload(PushToHubMixin):
    """The stock `push_to_hub`, which ends in a subclass's `commit`."""

    def _upload_modified_files(
        self, folder: str, repo_id: str, files_timestamps: Any, **options: Any
    ) -> Any:
        return self.commit(folder, repo_id, **options)


def llvm_value(numba_array: Any) -> Any:
    return numba_array._getvalue()


@cache
def report_assignments() -> None:
    """From now on, a `Tokenizer` with an `ON_ASSIGNMENT` attribute calls it for each assignment.

    Other tokenizers behave as before. The class allows no subclass, and the only other way to
    tell that `backend.model` was replaced is to compare whole vocabularies on every call.
    """
    assign = Tokenizer.__setattr__

    def assign_and_report(backend: Tokenizer, name: str, value: Any) -> None:
        assign(backend, name, value)
        if report := vars(backend).get(ON_ASSIGNMENT):
            report(name)

    Tokenizer.__setattr__ = assign_and_report


def batch_encoding(data: dict[str, Any], encodings: Any = None, texts: int | None = None) -> Any:
    """A `BatchEncoding`, made without its constructor, which is slower than encoding a short text.

    Its three commonest methods go straight to our `encodings`, so no `Encoding` is built for them.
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
