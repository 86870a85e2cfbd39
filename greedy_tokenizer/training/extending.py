"""Adds tokens to a greedy tokenizer, and leaves every old id as it is.

Longest match has no merges to keep in order, so a token is added by listing it:

    base        ` `, `м`, `и`, `р`               ` мир` takes four tokens
    extended    the same, and then ` мир`        ` мир` takes one

Learning sees real spaces. A SentencePiece vocabulary's `▁` is put back in the new tokens' names.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ..classes.fast import GreedyTokenizerFast
from ..classes.slow import GreedyTokenizer
from ..definition.components import BYTE_FALLBACK
from ..definition.definition import Definition
from ..definition.spelling import byte_token, to_byte_level
from ..matching.lexicon import ADDED, BOUNDARY, END, QUIET_BOUNDARY, lexicon_of
from ..sources.chat_samples import chat_samples
from ..storage.loading import Draft
from ..storage.settings import settings_of
from .learning import BYTES, learn
from .sampling import batches_in, blocks_of
from .word_rule import is_text, may_extend

_BOUNDARIES = BOUNDARY + QUIET_BOUNDARY
_MARKERS_TO_END = bytes.maketrans(ADDED + _BOUNDARIES, END * 3)
_MESSAGE = re.compile(rb"\bI\b")  # what each message of `chat_samples` says


class Extension:
    left_out: Sequence[str] = ()  # the base's pipeline cuts its added tokens out by itself

    def __init__(self, base: Any, vocab_size: int) -> None:
        _check_extensible(base)
        self._base, self._definition = base, base.engine.definition
        # The kernel prepares the text, also where the base is of the slow class.
        self._encoder: Any = GreedyTokenizerFast(vocab=self._definition).engine.encoder
        self._space = self._definition.space.encode()
        self._taken = set(self._definition.bytes_with_real_spaces())
        self._missing_bytes = [byte for byte in BYTES if byte not in self._taken]
        self._wanted = vocab_size - len(base) - len(self._missing_bytes)
        if vocab_size <= len(base):
            raise ValueError(
                f"vocab_size counts the base's ids too, so it must be above {len(base):,}, but is "
                f"{vocab_size:,}"
            )
        if self._wanted < 0:
            raise ValueError(
                f"vocab_size must be at least {vocab_size - self._wanted:,}: the base lacks "
                f"{len(self._missing_bytes)} of the 256 bytes, and those come first"
            )
        self._template = _TemplateText(base, lambda texts: self._prepared(texts, _BOUNDARIES))

    def learn_from(self, blocks: bytearray, show_progress: Callable[[float], None]) -> Any:
        definition, prepared = self._definition, bytearray()
        for block in blocks_of(map(self._prepared, batches_in(blocks))):
            prepared += block
        matchable = map(self._with_real_spaces, lexicon_of(definition).winners)
        fixed = list(dict.fromkeys([*BYTES, *(data for data in matchable if END not in data)]))
        learned = learn(prepared, fixed, self._wanted, show_progress, may_extend, self._may_stay)
        new = list(map(self._name_of, self._missing_bytes + learned))

        # Added tokens past the old vocabulary's end get holes under them, and so keep their ids.
        old = definition.vocabulary.tokens
        tokens = (*old, *[""] * (len(definition.tokens) - len(old)), *new)
        extended = replace(definition, vocabulary=replace(definition.vocabulary, tokens=tokens))
        origin = dict(self._base.origin or {})
        origin["extended"] = origin.get("extended", 0) + len(new)
        settings = settings_of(self._base) | {"origin": origin}
        # A role must leave its token as ordinary, or as special, as it is in the base.
        draft = Draft(replace(extended, drops_unknown=False), self._base.all_special_tokens)
        return type(self._base)(draft, **settings)

    def _prepared(self, texts: list[str], deleted: bytes = b"") -> bytes:
        """What matching would see, with `END` wherever a token has to end."""
        stream = self._encoder.stream_of(texts, self._base.split_special_tokens)
        return self._with_real_spaces(bytes(stream.data).translate(_MARKERS_TO_END, deleted))

    def _with_real_spaces(self, data: bytes) -> bytes:
        return data.replace(self._space, b" ")

    def _may_stay(self, token: bytes) -> bool:
        return (
            may_extend(token)
            and (is_text(token) or self._definition.vocabulary.spelling == "byte-level")
            and token not in self._taken  # by a retired or an added token
            and self._name_of(token) not in self._definition.added_ids
            and not self._template.is_changed_by(token)
        )

    def _name_of(self, token: bytes) -> str:
        if self._definition.vocabulary.spelling == "byte-level":
            return to_byte_level(token.replace(b" ", self._space))
        if len(token) == 1:
            return byte_token(token[0])
        return token.replace(b" ", self._space).decode()


class _TemplateText:
    r"""What a chat template writes around the messages, which has to keep its ids.

    With `User: {message}\n\n`, a token `User` would change them, and so would `.\n`, which would
    take the first line feed from `\n\n` wherever a message ends in a full stop.
    """

    def __init__(self, base: Any, prepare: Callable[[list[str]], bytes]) -> None:
        # An ordinary token that ends a text, such as `\n\n`, follows a message too.
        samples = [f"I{base.eos_token or ''}"]
        with suppress(Exception):  # a template that cannot write a chat has no ids to keep
            samples += chat_samples(base.chat_template, base.special_tokens_map)
            # This adds the default system prompt, if there is one.
            samples += [
                base.apply_chat_template([{"role": "user", "content": "I"}], tokenize=False)
            ]
        self._text = prepare(samples)
        pieces = _MESSAGE.split(self._text)
        # A space before a message goes with the message's first word, in the base as well.
        self._last_bytes = {piece[-1:] for piece in pieces[:-1]} - {b" "}
        self._after_messages = set(pieces[1:])

    def is_changed_by(self, token: bytes) -> bool:
        endings = (token[start:] for start in range(1, len(token)))
        return (
            token in self._text
            or token[:1] in self._last_bytes
            or any(
                text.startswith(ending) or ending.startswith(text)
                for ending in endings
                for text in self._after_messages
            )
        )


def _check_extensible(base: Any) -> None:
    if not isinstance(base, GreedyTokenizer | GreedyTokenizerFast):
        raise TypeError(
            f"base must be a greedy tokenizer, not {type(base).__name__}. Open one with "
            "GreedyTokenizerFast.from_pretrained, or make one with mock_tokenizer."
        )
    if reason := _obstacle(base.engine.definition):
        raise ValueError(f"cannot extend this tokenizer: {reason}")


def _obstacle(definition: Definition) -> str | None:
    vocabulary = definition.vocabulary
    if vocabulary.words.kind == "whole":
        return "its tokens are whole words"
    if vocabulary.words.kind != "none":
        return f"its tokens are marked by their place in a word ({vocabulary.words.affix})"
    if vocabulary.spelling == "text" and vocabulary.needs_byte_backend:
        return "it has tokens such as <0xE4> for only some of the bytes above 127"
    if vocabulary.spelling == "text" and BYTE_FALLBACK not in definition.decoder:
        return "its decoder cannot turn tokens such as <0xE4> into text"
    if any(s["type"] == "ByteLevel" for s in definition.normalizer + definition.pre_tokenizer[:-1]):
        return "its pipeline has a step after ByteLevel"
    return None
