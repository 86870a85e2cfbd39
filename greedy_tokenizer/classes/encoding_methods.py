"""The methods of both classes that encode text."""

from collections.abc import Callable, Iterable
from functools import wraps
from inspect import Parameter, signature
from typing import Any

from transformers import BatchEncoding, PreTrainedTokenizerBase

from ..calls.failures import raise_with_cause
from ..calls.lazy_encodings import LazyEncodings
from ..calls.request import Request, make_request, only_known
from ..calls.rows import rows_of
from ..calls.shortcut import short_fields
from ..definition.components import stock_component
from ..encoding.engine import Engine
from ..preprocessing.component_writer import without_panics
from ..support.internals import batch_encoding, call_as_stock_class, warn_of_length
from .template_methods import TemplateMethods

# `apply_chat_template` passes this on to say that it will ask each row for its offsets.
_FOR_MASKS = "_offsets_for_masks"


def _by_name(method: Callable[..., Any], given: tuple[Any, ...], options: dict[str, Any]) -> None:
    """Name what was given by position after `add_special_tokens`, as `method` does."""
    parameters = signature(method).parameters.values()
    names = [each.name for each in parameters if each.kind is Parameter.POSITIONAL_OR_KEYWORD]
    names = names[names.index("add_special_tokens") + 1 :]
    if len(given) > len(names):
        raise TypeError(f"{method.__name__}() was given too many positional arguments")
    if repeated := options.keys() & names[: len(given)]:
        raise TypeError(f"{method.__name__}() got multiple values for argument {min(repeated)!r}")
    options.update(zip(names, given, strict=False))


def _stock_method(name: str) -> Callable[..., Any]:
    """transformers 5 has dropped two, whose options were in the order of a call's."""
    return getattr(PreTrainedTokenizerBase, name, PreTrainedTokenizerBase.__call__)


class EncodingMethods(TemplateMethods):
    _has_encodings: bool

    @wraps(PreTrainedTokenizerBase.__call__)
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
        if text is None and text_target is None:
            raise ValueError("You need to specify either `text` or `text_target`.")
        if more:
            _by_name(PreTrainedTokenizerBase.__call__, more, options)
        options["add_special_tokens"] = add_special_tokens
        target_length = options.pop("max_target_length", None)
        options |= options.pop("tokenizer_kwargs", None) or {}
        if text_target is None:
            return self._call(engine, text, text_pair, options)
        target_options = options | ({} if target_length is None else {"max_length": target_length})
        target = self._call(engine, text_target, text_pair_target, target_options, is_target=True)
        if text is None:
            return target
        result = self._call(engine, text, text_pair, options)
        result["labels"] = target["input_ids"]
        return result

    @wraps(PreTrainedTokenizerBase.encode)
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
        if more:
            _by_name(PreTrainedTokenizerBase.encode, more, options)
        options |= {"add_special_tokens": add_special_tokens, "return_attention_mask": False}
        return self._call(engine, text, text_pair, options)["input_ids"]

    def tokenize(
        self, text: Any, pair: Any = None, add_special_tokens: bool = False, **options: Any
    ) -> list[str]:
        if options.get("is_split_into_words") and isinstance(text, str):
            text = [text]
        ids = self.encode(text, pair, add_special_tokens, **options)
        return self.convert_ids_to_tokens(ids[0] if ids and isinstance(ids[0], list) else ids)

    # transformers 4 has these two, and would send them past our matcher.
    def encode_plus(
        self,
        text: Any,
        text_pair: Any = None,
        add_special_tokens: bool = True,
        *more: Any,
        **options: Any,
    ) -> BatchEncoding:
        if more:
            _by_name(_stock_method("encode_plus"), more, options)
        return self(text, text_pair, add_special_tokens=add_special_tokens, **options)

    def batch_encode_plus(
        self,
        batch_text_or_text_pairs: Iterable[Any],
        add_special_tokens: bool = True,
        *more: Any,
        **options: Any,
    ) -> BatchEncoding:
        if more:
            _by_name(_stock_method("batch_encode_plus"), more, options)
        return self(
            list(batch_text_or_text_pairs), add_special_tokens=add_special_tokens, **options
        )

    @wraps(PreTrainedTokenizerBase.apply_chat_template)
    def apply_chat_template(self, *args: Any, **kwargs: Any) -> Any:
        if not kwargs.get("return_assistant_tokens_mask"):
            return super().apply_chat_template(*args, **kwargs)
        kwargs["tokenizer_kwargs"] = (kwargs.get("tokenizer_kwargs") or {}) | {_FOR_MASKS: True}
        result = super().apply_chat_template(*args, **kwargs)
        if isinstance(encodings := getattr(result, "encodings", None), LazyEncodings):
            encodings.only_offsets = None
        return result

    def _call(
        self, engine: Engine, text: Any, pair: Any, options: dict[str, Any], is_target: bool = False
    ) -> BatchEncoding:
        for_masks = options.pop(_FOR_MASKS, False)
        request = make_request(self, text, pair, options, is_target)
        keeps = self._has_encodings or for_masks
        if not request.sides[0]:  # the stock class fails on an empty batch
            fields = [*request.fields, *["overflow_to_sample_mapping"] * request.overflow]
            result = batch_encoding({name: [] for name in fields}, [] if keeps else None)
            return result.convert_to_tensors(request.tensors)
        try:
            has_offsets = for_masks or "offset_mapping" in request.fields
            rows = rows_of(engine, request, has_offsets) if only_known(options) else None
            if rows is None:
                result = self._call_stock(engine, request, text, pair, options)
                return result if keeps else BatchEncoding(result.data)
        except Exception as error:
            raise_with_cause(error, engine, request.split_special_tokens, text=text, text_pair=pair)

        lengths, data = rows.layout.listed_lengths, rows.data()
        if max(lengths) > self.model_max_length:
            limit, verbose = options.get("max_length"), options.get("verbose", True)
            warn_of_length(self, max(lengths), limit, verbose)
        encodings = LazyEncodings(engine, request, len(lengths))
        if for_masks:
            encodings.only_offsets = rows.lists("offset_mapping")
        result = (
            batch_encoding(data, encodings, len(request.sides)) if keeps else batch_encoding(data)
        )
        has_lists = request.tensors is not None and list in map(type, data.values())
        return result.convert_to_tensors(request.tensors) if has_lists else result

    def _call_stock(
        self, engine: Engine, request: Request, text: Any, pair: Any, options: dict[str, Any]
    ) -> BatchEncoding:
        """Call the stock class, with this tokenizer's settings and this thread's backend."""
        backend, definition = engine.private_backend(), engine.definition
        steps = definition.target_post_processor if request.is_target else None
        steps = definition.post_processor if steps is None else steps
        backend.post_processor = stock_component("post_processor", steps)
        with without_panics():
            result = call_as_stock_class(self, backend, text, pair, **options)
        if not (self._has_encodings and result.encodings):
            return result
        # The backend's words are its tokens, so our encodings stand in wherever they are the same.
        found = [row.ids for row in result.encodings]
        for ours in request, request._replace(truncation=None):
            if (rows := rows_of(engine, ours)) and rows.lists("input_ids") == found:
                encodings = LazyEncodings(engine, ours, len(found))
                return batch_encoding(result.data, encodings, len(request.sides))
        return result
