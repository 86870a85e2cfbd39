"""The methods of both classes that encode text."""

from collections.abc import Iterable
from functools import wraps
from typing import Any

from transformers import BatchEncoding, PreTrainedTokenizerBase

from .engine import Engine
from .methods_template import TemplateMethods
from .output import answer, can_answer
from .request import Request, make_request, only_known
from .shaping import CannotShapeError
from .stock_calls import LazyEncodings, call_stock, explain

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
        engine = self._state.current()
        if type(text) is str and text_pair is None and text_target is None and not options:
            ids = self._encode_one(engine, text, add_special_tokens)
            if ids is not None:
                return self._wrap_one(engine, text, add_special_tokens, ids)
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
        engine = self._state.current()
        if type(text) is str and text_pair is None and not options:
            ids = self._encode_one(engine, text, add_special_tokens)
            if ids is not None:
                return ids
        options |= {"add_special_tokens": add_special_tokens, "return_attention_mask": False}
        return self._call(engine, text, text_pair, options)["input_ids"]

    def tokenize(
        self, text: Any, pair: Any = None, add_special_tokens: bool = False, **options: Any
    ) -> list[str]:
        if options.get("is_split_into_words") and isinstance(text, str):
            text = [text]
        ids = self.encode(
            text, pair, add_special_tokens, **options | ({"verbose": False} if options else {})
        )
        tokens = self._definition.tokens
        return [
            tokens[token_id] for token_id in (ids[0] if ids and isinstance(ids[0], list) else ids)
        ]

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

    def _encode_one(self, engine: Engine, text: str, add_special_tokens: bool) -> list[int] | None:
        encoder = engine.encoder
        if encoder is None:
            return None
        try:
            ids: list[int] = encoder.encode_one(text, self.split_special_tokens).tolist()
        except Exception as error:
            explain(error, engine, self.split_special_tokens, text=text)
        template = engine.template
        if add_special_tokens and (template.before or template.after):
            ids = template.before + ids + template.after
        if len(ids) > self.model_max_length:
            self._eventual_warn_about_too_long_sequence(ids, None, True)
        return ids

    def _wrap_one(self, engine: Engine, text: str, special: bool, ids: list[int]) -> BatchEncoding:
        data = {"input_ids": ids}
        if "token_type_ids" in self.model_input_names:
            slots = engine.template.slots(False, special)
            data["token_type_ids"] = type_ids = []
            for slot in slots:
                type_ids += [slot.type_id] * (1 if slot.text is None else len(ids) - len(slots) + 1)
        if "attention_mask" in self.model_input_names:
            data["attention_mask"] = [1] * len(ids)
        request = Request([[text]], False, special, self.split_special_tokens)
        return self._batch_encoding(data, LazyEncodings(engine, request, 1), 1)

    def _batch_encoding(self, data: dict[str, Any], encodings: Any, texts: int) -> BatchEncoding:
        result = (
            BatchEncoding(None, encodings, n_sequences=texts)
            if self._has_encodings
            else BatchEncoding()
        )
        result.data = data
        return result

    def _call(self, engine: Engine, text: Any, pair: Any, options: dict[str, Any]) -> BatchEncoding:
        for_masks = options.pop(_FOR_MASKS, False)
        request = make_request(self, text, pair, options)
        if not request.sides[0]:  # the stock class fails on an empty batch
            names = [
                "input_ids",
                *request.fields,
                *["overflow_to_sample_mapping"] * request.overflow,
            ]
            return self._batch_encoding({name: [] for name in names}, [], 1).convert_to_tensors(
                request.tensors
            )
        try:
            if only_known(options) and can_answer(engine, request):
                try:
                    return self._answer(engine, request, for_masks, options)
                except CannotShapeError:
                    pass
            result = call_stock(self, engine, text, pair, **options)
        except Exception as error:
            explain(error, engine, request.split_special_tokens, text=text, text_pair=pair)
        return result if self._has_encodings or for_masks else BatchEncoding(result.data)

    def _answer(
        self, engine: Engine, request: Request, for_masks: bool, options: dict[str, Any]
    ) -> BatchEncoding:
        with_offsets = (
            request._replace(fields=[*request.fields, "offset_mapping"]) if for_masks else request
        )
        knows_offsets = for_masks and can_answer(engine, with_offsets)
        data, lengths = answer(engine, with_offsets if knows_offsets else request)
        encodings = LazyEncodings(engine, request, len(lengths))
        if knows_offsets:
            offsets = (
                data["offset_mapping"]
                if "offset_mapping" in request.fields
                else data.pop("offset_mapping")
            )
            encodings.known_offsets = offsets
        longest = range(lengths.max())
        self._eventual_warn_about_too_long_sequence(
            longest, options.get("max_length"), options.get("verbose", True)
        )
        if not request.is_batch and request.tensors is None and not request.overflow:
            data = {name: rows if name == "length" else rows[0] for name, rows in data.items()}
        result = self._batch_encoding(data, encodings, len(request.sides))
        if for_masks and not self._has_encodings:
            result = BatchEncoding(data, encodings, n_sequences=len(request.sides))
        return result.convert_to_tensors(request.tensors)
