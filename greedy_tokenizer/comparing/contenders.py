"""Opens the tokenizers to compare. The first is always called "source"."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any

from ..classes.fast import GreedyTokenizerFast
from ..opening.token_table import TokenTable
from ..opening.tokenizer import OnlyVocabularyError, open_as_is
from ..sources.retiring import matched_bytes
from ..support.terminal import note, quoted


@dataclass
class Contender:
    name: str  # as the tables call it
    tokenizer: Any
    speller: Any  # the tokenizer whose tokens stand for the ids. A source and its mocks share one.
    has_source_ids: bool = True  # whether an id means what it does in the source
    lengths: Sequence[int] | None = None  # of the tokens, if all contenders have the same ones

    def encode(self, texts: list[str]) -> list[list[int]]:
        return self.tokenizer(texts, add_special_tokens=False, verbose=False)["input_ids"]

    def ends(self, text: str, ids: list[int]) -> list[int] | None:
        """Where each token of the text ends. None for a tokenizer in Python that cannot say."""
        if self.lengths is not None:
            return list(accumulate(self.lengths[token_id] for token_id in ids))
        if not getattr(self.tokenizer, "is_fast", False):
            return None
        options = {"add_special_tokens": False, "return_offsets_mapping": True, "verbose": False}
        return [end for _, end in self.tokenizer(text, **options)["offset_mapping"]]

    def spell(self, ids: Sequence[int], readable: bool) -> list[str]:
        if readable:
            return [quoted(self._token_bytes[token_id]) for token_id in ids]
        return self.speller.convert_ids_to_tokens(list(ids))

    @cached_property
    def _token_bytes(self) -> list[bytes]:
        return TokenTable(self.speller).token_bytes


def with_mocks(name: str, revision: str | None, trust_remote_code: bool) -> dict[str, Contender]:
    source, is_file = open_as_is(name, revision, trust_remote_code), Path(name).is_file()
    if isinstance(source, GreedyTokenizerFast):
        kind = "only a vocabulary, or greedy already" if is_file else "greedy already"
        raise ValueError(
            f"{name} is {kind}, so there is nothing for its mock to differ from. Name the "
            "tokenizer that it was made from, or compare it with another: --with OTHER."
        )

    def mock(**options: Any) -> GreedyTokenizerFast:
        if is_file:
            return GreedyTokenizerFast.from_vocab_file(name, **options)
        return GreedyTokenizerFast.mock_tokenizer(source, **options)

    with warnings.catch_warnings(action="ignore"):  # the report has a row for the chat template
        greedy, in_words = mock(), mock(keep_word_boundaries=True)
    lengths = list(map(len, matched_bytes(greedy.engine.definition)))
    return {
        "source": Contender(name, source, greedy, lengths=lengths),
        "greedy": Contender("greedy", greedy, greedy, lengths=lengths),
        "greedy_in_words": Contender("greedy in words", in_words, greedy, lengths=lengths),
    }


def with_other(
    name: str, other_name: str, revision: str | None, trust_remote_code: bool
) -> dict[str, Contender]:
    source = _contender(name, revision, trust_remote_code)
    other = _contender(other_name, None, trust_remote_code)
    other.has_source_ids = _has_ids_of(source.tokenizer, other.tokenizer)
    return {"source": source, "other": other}


def _contender(name: str, revision: str | None, trust_remote_code: bool) -> Contender:
    try:
        tokenizer = open_as_is(name, revision, trust_remote_code)
    except OnlyVocabularyError:
        note(f"{name} is read as a vocabulary, and matched greedily.")
        name, tokenizer = f"{name}, greedily", GreedyTokenizerFast.from_vocab_file(name)
    return Contender(name, tokenizer, tokenizer)


def _has_ids_of(source: Any, other: Any) -> bool:
    """Whether the ids that both have decode alike. Names cannot tell: a mock may respell them."""
    size = min(len(source), len(other))
    ids = list(range(0, size, size // 1000 + 1))
    texts = (each.decode(ids, clean_up_tokenization_spaces=False) for each in (source, other))
    return len({"".join(text.split()) for text in texts}) == 1
