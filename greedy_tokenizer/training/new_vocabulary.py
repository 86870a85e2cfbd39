"""Trains a tokenizer from nothing. Its ids are laid out like RWKV World's."""

import re
from collections.abc import Callable
from typing import Any

from ..classes.fast import GreedyTokenizerFast
from ..definition.definition import Added
from ..sources.chat_samples import chat_samples
from ..sources.formats.vocab_file import source_of_bytes
from ..storage.settings import special_tokens_in
from .learning import BYTES, learn

_END_OF_TEXT = "<|endoftext|>"
_MARKER = re.compile(r"<+[^\s<>]*\w[^\s<>]*>+|\[/?[A-Z_]{2,}\]")  # <|im_end|>, <<SYS>>, [INST]


class NewVocabulary:
    def __init__(self, vocab_size: int, settings: dict[str, Any]) -> None:
        self._settings = settings
        named = map(str, special_tokens_in(settings))
        self._fixed = BYTES + sorted({t.encode() for t in named if _is_plain_text(t)} - {*BYTES})
        untrained = self._tokenizer_with([])
        self._wanted = vocab_size - len(untrained)
        if self._wanted < 0:
            raise ValueError(
                f"vocab_size must be at least {len(untrained)}, for the 256 bytes and the special "
                f"tokens, but is {vocab_size}"
            )
        # Text that spells one of these tokens is never matched, so there is nothing to learn in it.
        self.left_out = [text for text in untrained.get_added_vocab() if not _is_plain_text(text)]
        _check_markers(untrained)

    def learn_from(self, blocks: bytearray, show_progress: Callable[[float], None]) -> Any:
        return self._tokenizer_with(learn(blocks, self._fixed, self._wanted, show_progress))

    def _tokenizer_with(self, learned: list[bytes]) -> GreedyTokenizerFast:
        eos = str(self._settings.get("eos_token", ""))
        zero = eos if eos and not _is_plain_text(eos) else _END_OF_TEXT
        # Some of RWKV's own code counts on longer tokens having higher ids.
        ordered = sorted(self._fixed + learned, key=lambda token: (len(token), token))
        source = source_of_bytes(dict(enumerate(ordered, 1)), {0: Added(zero)})
        defaults = dict.fromkeys(["bos_token", "eos_token", "pad_token"], zero)
        ours: dict[str, Any] = {"vocab": source.definition, "origin": {"kind": "trained"}}
        settings: dict[str, Any] = source.settings | defaults | ours | self._settings
        return GreedyTokenizerFast(**settings)


def _is_plain_text(text: str) -> bool:
    """Such a text, as in `eos_token="\\n\\n"`, becomes an ordinary token and not a special one."""
    return text.isspace() or len(text.encode()) == 1


def _check_markers(tokenizer: GreedyTokenizerFast) -> None:
    """A marker that is no token would be spelled out, and a model could not stop at it."""
    samples = chat_samples(tokenizer.chat_template, tokenizer.special_tokens_map)
    added = sorted(tokenizer.get_added_vocab(), key=len, reverse=True)
    plain_text = re.sub("|".join(map(re.escape, added)), " ", " ".join(samples))
    if markers := list(dict.fromkeys(_MARKER.findall(plain_text))):
        raise ValueError(
            f"the chat template writes {', '.join(map(repr, markers))}, which would be split into "
            "many tokens. Make each a special token, with special_tokens=[...] in Python or "
            "--special-token in the command."
        )
