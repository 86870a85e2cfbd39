"""The methods of both classes that encode text."""

from collections.abc import Iterable
from functools import wraps
from typing import Any

from transformers import BatchEncoding, PreTrainedTokenizerBase

from ..calls.output import answer
from ..calls.request import make_request, only_known
from ..calls.short_calls import joined_ids, make_row
from ..calls.stock_calls import LazyEncodings, call_stock, explain
from ..encoding.engine import Engine
from .template_methods import TemplateMethods

# `apply_chat_template` passes this on to say that it will ask each row for its offsets.
_FOR_MASKS = "_offsets_for_masks"


class EncodingMethods(TemplateMethods):
    _has_encodings: bool

    def __call__(
        self,
        text: Any = None,
        text_pair: Any = None,
        text_target: Any = None,
        text_pair_target: Any = None,
        add_special_tokens: bool = True,
        **options: Any,
    ) -> BatchEncoding:
        """Takes the arguments of any Hugging Face tokenizer, and gives the same fields."""
        engine = self.engine
        if (
            not options
            and type(text) is str
            and text_pair is text_target is None
            and engine.encoder
        ):
            split = self.split_special_tokens
            slots = engine.template.slots(False, add_special_tokens)
            ids = self._encode_one(engine, text, len(slots) - 1, split)
            encodings = LazyEncodings(engine, (((text,),), False, add_special_tokens, split), 1)
            return self._result(make_row([ids], slots, self.model_input_names), encodings, 1)
        if text is None and text_target is None:
            raise ValueError("You need to specify either `text` or `text_target`.")
        options["add_special_tokens"] = add_special_tokens
        target_length = options.pop("max_target_length", None)
        options |= options.pop("tokenizer_kwargs", None) or {}
        if text_target is None:
            return self._call(engine, text, text_pair, options)
        target_options = options | ({} if target_length is None else {"max_length": target_length})
        target = self._call(engine, text_target, text_pair_target, target_options)
        if text is None:
            return target
        result = self._call(engine, text, text_pair, options)
        result["labels"] = target["input_ids"]
        return result

    def encode(
        self, text: Any, text_pair: Any = None, add_special_tokens: bool = True, **options: Any
    ) -> Any:
        engine = self.engine
        if not options and type(text) is str and text_pair is None and engine.encoder:
            slots = engine.template.slots(False, add_special_tokens)
            ids = self._encode_one(engine, text, len(slots) - 1, self.split_special_tokens)
            return joined_ids([ids], slots)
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
    def encode_plus(self, text: Any, text_pair: Any = None, **options: Any) -> BatchEncoding:
        return self(text, text_pair, **options)

    def batch_encode_plus(
        self, batch_text_or_text_pairs: Iterable[Any], **options: Any
    ) -> BatchEncoding:
        return self(list(batch_text_or_text_pairs), **options)

    @wraps(PreTrainedTokenizerBase.apply_chat_template)
    def apply_chat_template(self, *args: Any, **kwargs: Any) -> Any:
        if kwargs.get("return_assistant_tokens_mask"):
            kwargs["tokenizer_kwargs"] = (kwargs.get("tokenizer_kwargs") or {}) | {_FOR_MASKS: True}
        return super().apply_chat_template(*args, **kwargs)

    def _encode_one(self, engine: Engine, text: str, added: int, split: bool) -> list[int]:
        """Without the template, which will add `added` ids."""
        assert engine.encoder is not None
        try:
            ids = engine.encoder.encode_one(text, split)
        except Exception as error:
            explain(error, engine, split, text=text)
        if len(ids) + added > self.model_max_length:
            self._eventual_warn_about_too_long_sequence(range(len(ids) + added), None, True)
        return ids

    def _result(
        self, data: dict[str, Any], encodings: Any, texts: int, keep: bool = False
    ) -> BatchEncoding:
        result = (
            BatchEncoding(None, encodings, None, False, texts)
            if keep or self._has_encodings
            else BatchEncoding()
        )
        result.data = data
        return result

    def _call(self, engine: Engine, text: Any, pair: Any, options: dict[str, Any]) -> BatchEncoding:
        for_masks = options.pop(_FOR_MASKS, False)
        request = make_request(self, text, pair, options)
        try:
            # The stock class fails on an empty batch.
            ours = (
                answer(engine, request, for_masks)
                if only_known(options) or not request.sides[0]
                else None
            )
            if ours is None:
                result = call_stock(self, engine, text, pair, **options)
                return result if self._has_encodings or for_masks else BatchEncoding(result.data)
        except Exception as error:
            explain(error, engine, request.split_special_tokens, text=text, text_pair=pair)
        if ours.longest > self.model_max_length:
            limit, verbose = options.get("max_length"), options.get("verbose", True)
            self._eventual_warn_about_too_long_sequence(range(ours.longest), limit, verbose)
        encodings = LazyEncodings(engine, request, ours.rows, ours.offsets)
        result = self._result(ours.data, encodings, len(request.sides), keep=for_masks)
        if request.tensors is None or not any(type(rows) is list for rows in ours.data.values()):
            return result
        return result.convert_to_tensors(request.tensors)
