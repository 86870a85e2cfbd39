"""The inputs and options of one call, checked and made explicit."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ..support.internals import length_strategies
from .layout import Padding, Truncation

FIELD_OPTIONS = {
    "return_token_type_ids": "token_type_ids",
    "return_attention_mask": "attention_mask",
    "return_special_tokens_mask": "special_tokens_mask",
    "return_offsets_mapping": "offset_mapping",
    "return_length": "length",
}
_MODEL_FIELDS = {"token_type_ids", "attention_mask"}  # given by default if the model takes them
_LENGTH_OPTIONS = ("padding", "truncation", "max_length", "pad_to_multiple_of", "verbose")
_KNOWN_OPTIONS = {
    *FIELD_OPTIONS,
    *_LENGTH_OPTIONS,
    "add_special_tokens",
    "is_split_into_words",
    "padding_side",
    "return_overflowing_tokens",
    "return_tensors",
    "sanitize_control_tokens",
    "split_special_tokens",
    "stride",
}


class Request(NamedTuple):
    sides: list[list[Any]]  # the first texts and, for pairs, the second texts
    is_batch: bool = False
    add_special_tokens: bool = True
    split_special_tokens: bool = False
    is_split_into_words: bool = False
    truncation: Truncation | None = None
    padding: Padding | None = None
    overflow: bool = False
    fields: Sequence[str] = ()
    tensors: Any = None
    is_target: bool = False


def only_known(options: dict[str, Any]) -> bool:
    # `apply_chat_template` passes this keyword even when it is off.
    return _KNOWN_OPTIONS.issuperset(options) and not options.get("sanitize_control_tokens")


def make_request(
    tokenizer: Any, text: Any, pair: Any, options: dict[str, Any], is_target: bool
) -> Request:
    get = options.get
    in_words = bool(get("is_split_into_words"))
    sides, is_batch = _sides(text, pair, in_words)
    if in_words:  # `encodings` may read them after the caller has changed its lists
        sides = [[w[:] if isinstance(w, list) else w for w in side] for side in sides]
    truncation, padding = _lengths(tokenizer, options)
    split_special = get("split_special_tokens")
    fields = ["input_ids"]
    for option, field in FIELD_OPTIONS.items():
        wanted = get(option)
        if wanted or (
            wanted is None and field in _MODEL_FIELDS and field in tokenizer.model_input_names
        ):
            fields.append(field)
    return Request(
        sides,
        is_batch,
        bool(get("add_special_tokens", True)),
        bool(tokenizer.split_special_tokens if split_special is None else split_special),
        in_words,
        truncation,
        padding,
        bool(get("return_overflowing_tokens")),
        fields,
        get("return_tensors"),
        is_target,
    )


def _lengths(tokenizer: Any, options: dict[str, Any]) -> tuple[Truncation | None, Padding | None]:
    given = {name: options[name] for name in _LENGTH_OPTIONS if name in options}
    if not any(given.values()) and given.get("max_length") is None:
        return None, None
    for name in "max_length", "stride", "pad_to_multiple_of":
        value = options.get(name)
        if value is not None and (not hasattr(value, "__index__") or value < 0):
            raise ValueError(f"{name} must be an integer that is not negative, not {value!r}")
    pad, cut, max_length = length_strategies(tokenizer, given)
    truncation = padding = None
    if cut != "do_not_truncate":
        stride = options.get("stride") or 0
        truncation = Truncation(max_length, stride, cut.value, tokenizer.truncation_side)
    if pad != "do_not_pad":
        padding = Padding(
            max_length if pad == "max_length" else None,
            options.get("pad_to_multiple_of"),
            options.get("padding_side") or tokenizer.padding_side,
            tokenizer.pad_token_id,
            tokenizer.pad_token_type_id,
        )
    for rule in truncation, padding:
        if rule and rule.direction not in ("left", "right"):
            raise ValueError(f"a side must be 'left' or 'right', not {rule.direction!r}")
    return truncation, padding


def _sides(text: Any, pair: Any, in_words: bool) -> tuple[list[list[Any]], bool]:
    for value in [text] if pair is None else [text, pair]:
        if not isinstance(value, (str, list, tuple)):
            raise InputTypeError(
                f"text must be a string or a list of them, not {type(value).__name__}"
            )
    if isinstance(text, str) or (in_words and not (text and isinstance(text[0], list | tuple))):
        return [[text], [pair]] if pair else [[text]], False
    if pair is not None:
        if isinstance(pair, str) or len(pair) != len(text):
            raise InputTypeError(
                f"text_pair must be a list as long as the batch ({len(text)} texts)"
            )
        return [list(text), list(pair)], True
    if text and _is_pair(text[0], in_words) and all(_is_pair(item, in_words) for item in text):
        return [list(side) for side in zip(*text, strict=True)], True
    return [list(text)], True


def _is_pair(item: Any, in_words: bool) -> bool:
    return (
        isinstance(item, list | tuple) and len(item) == 2 and isinstance(item[0], str) != in_words
    )


class InputTypeError(TypeError, ValueError):
    """Stock tokenizers raise now one and now the other, so callers may be catching either."""


def strings_in(value: Any, where: str = "text") -> Iterator[tuple[str, str]]:
    """Each string with its place in the input. Raises on the first thing that is not valid text."""
    if isinstance(value, list | tuple):
        for index, item in enumerate(value):
            yield from strings_in(item, f"{where}[{index}]")
        return
    if not isinstance(value, str):
        raise InputTypeError(f"{where} must be a string, not {type(value).__name__}") from None
    try:
        value.encode()
    except UnicodeEncodeError as error:
        raise ValueError(
            f"{where} has a lone surrogate, U+{ord(value[error.start]):04X}, at position "
            f"{error.start}, so it is not valid Unicode. Fix it where the text is read, or "
            "replace it: text.encode(errors='replace').decode()"
        ) from None
    yield where, value
