"""What a definition does to a text before matching, and the stream of bytes that comes of it."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from ..definition.components import stock_component
from ..definition.definition import Added, Definition
from ..matching.lexicon import Ids, Positions
from ..support.lazy import cached_property
from .steps import Prefix, Respell, SplitWords, read_normalizer, read_pre_tokenizer, read_steps

NO_NUMBERS: Ids = np.empty(0, np.int32)


class Stream(NamedTuple):
    """The input of a matcher. `lexicon` explains its marker bytes."""

    data: Any  # bytes or a view of them; from `write_for_ids`, it may be an array of flagged bytes
    added: Ids = NO_NUMBERS  # for each added token: its id, and its start and stop in its text
    origins: Ids = NO_NUMBERS  # on request: the character of its text that each byte comes from
    has_boundaries: bool = False
    is_plain: bool = False  # the texts needed no step but a prefix


class Writer(Protocol):
    """Runs a pipeline: with the kernel's text pass, or with the components of `tokenizers`."""

    def write(self, joined: Any, split_special_tokens: bool, origins: bool) -> Stream:
        """`joined` has the texts as UTF-8, with `END` after each and once more after the last."""

    def write_for_ids(self, joined: Any, split_special_tokens: bool) -> Stream:
        """Like `write` without origins, in whichever form the toolkit's matcher reads fastest."""

    def word_starts(
        self, texts: Sequence[str], split_special_tokens: bool
    ) -> tuple[Ids, Positions]:
        """The first character of each word, and where each text's words begin among them."""


class Pipeline:
    def __init__(self, definition: Definition) -> None:
        self.definition = definition
        normalizer = read_steps(read_normalizer, definition.normalizer)
        pre_tokenizer = read_steps(read_pre_tokenizer, definition.pre_tokenizer)
        self.is_known = normalizer is not None and pre_tokenizer is not None
        self.normalizer, self.pre_tokenizer = normalizer or [], pre_tokenizer or []
        self.splitters = [step for step in self.pre_tokenizer if isinstance(step, SplitWords)]
        self._marks_tokens = definition.vocabulary.words.kind != "none"
        self.has_words = self._marks_tokens or bool(self.splitters) or pre_tokenizer is None
        self._steps = [*self.normalizer, *self.pre_tokenizer]
        self.prefixes = [step for step in self._steps if isinstance(step, Prefix)]
        # After it has deleted a text's first character, `Precompiled` shifts all later offsets.
        self.offsets_may_lag = any(step["type"] == "Precompiled" for step in definition.normalizer)

    @cached_property
    def added_tokens(self) -> tuple[dict[str, tuple[int, Added]], ...]:
        """By the text to look for: those that are cut before normalizing, and those after."""
        stock = stock_component("normalizer", self.definition.normalizer)
        early, late = {}, {}
        for token_id, token in sorted(self.definition.added.items()):
            if not token.normalized:
                early[token.content] = token_id, token
            elif text := stock.normalize_str(token.content) if stock else token.content:
                late[text] = token_id, token
        return early, late

    @cached_property
    def literals(self) -> list[str]:
        """The strings that some step looks for as a whole."""
        searches = (getattr(step, "search", "") for step in self._steps)
        listed = [text for search in searches if isinstance(search, tuple) for text in search]
        return [*listed, *self.added_tokens[0], *self.added_tokens[1]]

    @cached_property
    def triggers(self) -> list[str] | None:
        """The strings that make some step act. A text without any needs only its prefixes.

        None if the steps act on all text, as lowercasing does.
        """
        triggers = list(self.literals)
        for step in self._steps:
            if isinstance(step, Respell):
                triggers += [each.get("pattern", {}).get("String", "") for each in step.steps]
            elif isinstance(getattr(step, "search", None), str):
                return None
        return triggers if self.is_known and all(triggers) and not self._marks_tokens else None
