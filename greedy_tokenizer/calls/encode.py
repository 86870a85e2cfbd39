"""Answers a call of a tokenizer, for every input and option that the shortcut does not take."""

from inspect import Parameter, signature
from typing import Any

from transformers import BatchEncoding, PreTrainedTokenizerBase

from ..definition.components import stock_component
from ..encoding.engine import Engine
from ..preprocessing.component_writer import without_panics
from ..support.internals import batch_encoding, call_as_stock_class, warn_of_length
from .failures import raise_with_cause
from .lazy_encodings import LazyEncodings
from .request import Request, make_request, only_known
from .rows import rows_of

# `apply_chat_template` passes this on to say that it will ask each row for its offsets.
FOR_MASKS = "_offsets_for_masks"


def name_positionals(
    method: str, add_special_tokens: bool, later: tuple[Any, ...], options: dict[str, Any]
) -> dict[str, Any]:
    """All options by name. `later` were given by position, in the order of the stock `method`."""
    options["add_special_tokens"] = add_special_tokens
    if not later:
        return options
    # transformers 5 has dropped two methods, whose options were in the order of a call's.
    stock = getattr(PreTrainedTokenizerBase, method, PreTrainedTokenizerBase.__call__)
    parameters = signature(stock).parameters.values()
    names = [each.name for each in parameters if each.kind is Parameter.POSITIONAL_OR_KEYWORD]
    names = names[names.index("add_special_tokens") + 1 :]
    if len(later) > len(names):
        raise TypeError(f"{method}() was given too many positional arguments")
    if repeated := options.keys() & names[: len(later)]:
        raise TypeError(f"{method}() got multiple values for argument {min(repeated)!r}")
    return options | dict(zip(names, later, strict=False))


def encode_inputs(
    tokenizer: Any,
    engine: Engine,
    text: Any,
    pair: Any,
    target: Any,
    target_pair: Any,
    options: dict[str, Any],
) -> BatchEncoding:
    if text is None and target is None:
        raise ValueError("You need to specify either `text` or `text_target`.")
    target_length = options.pop("max_target_length", None)
    options |= options.pop("tokenizer_kwargs", None) or {}
    if target is None:
        return encode_side(tokenizer, engine, text, pair, options)
    target_options = options | ({} if target_length is None else {"max_length": target_length})
    labels = encode_side(tokenizer, engine, target, target_pair, target_options, is_target=True)
    if text is None:
        return labels
    result = encode_side(tokenizer, engine, text, pair, options)
    result["labels"] = labels["input_ids"]
    return result


def encode_side(
    tokenizer: Any,
    engine: Engine,
    text: Any,
    pair: Any,
    options: dict[str, Any],
    is_target: bool = False,
) -> BatchEncoding:
    """Encode either a model's inputs or its targets."""
    for_masks = options.pop(FOR_MASKS, False)
    request = make_request(tokenizer, text, pair, options, is_target)
    has_encodings = tokenizer._has_encodings or for_masks
    if not request.sides[0]:  # the stock class fails on an empty batch
        fields = [*request.fields, *["overflow_to_sample_mapping"] * request.overflow]
        result = batch_encoding({name: [] for name in fields}, [] if has_encodings else None)
        return result.convert_to_tensors(request.tensors)

    try:
        has_offsets = for_masks or "offset_mapping" in request.fields
        rows = rows_of(engine, request, has_offsets) if only_known(options) else None
        if rows is None:
            result = _ask_stock_class(tokenizer, engine, request, text, pair, options)
            return result if has_encodings else BatchEncoding(result.data)
    except Exception as error:
        raise_with_cause(error, engine, request.split_special_tokens, text=text, text_pair=pair)

    lengths, data = rows.layout.listed_lengths, rows.data()
    if max(lengths) > tokenizer.model_max_length:
        limit, verbose = options.get("max_length"), options.get("verbose", True)
        warn_of_length(tokenizer, max(lengths), limit, verbose)
    if has_encodings:
        encodings = LazyEncodings(engine, request, len(lengths))
        encodings.only_offsets = rows.lists("offset_mapping") if for_masks else None
        result = batch_encoding(data, encodings, len(request.sides))
    else:
        result = batch_encoding(data)
    has_lists = request.tensors is not None and list in map(type, data.values())
    return result.convert_to_tensors(request.tensors) if has_lists else result


def _ask_stock_class(
    tokenizer: Any, engine: Engine, request: Request, text: Any, pair: Any, options: dict[str, Any]
) -> BatchEncoding:
    """With this tokenizer's settings, and this thread's backend."""
    backend, definition = engine.private_backend(), engine.definition
    steps = definition.target_post_processor if request.is_target else None
    steps = definition.post_processor if steps is None else steps
    backend.post_processor = stock_component("post_processor", steps)
    with without_panics():
        result = call_as_stock_class(tokenizer, backend, text, pair, **options)
    if not (tokenizer._has_encodings and result.encodings):
        return result
    # The backend takes each token for a word, so we give our own encodings if their ids are the
    # same. A call with only known options is here because we could not truncate as it asked.
    request = request._replace(truncation=None) if only_known(options) else request
    rows, found = rows_of(engine, request), [row.ids for row in result.encodings]
    if rows is None or rows.lists("input_ids") != found:
        return result
    encodings = LazyEncodings(engine, request, len(found))
    return batch_encoding(result.data, encodings, len(request.sides))
