"""Opens the tokenizers to compare. The first is always called "source"."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer
from transformers import PreTrainedTokenizerFast

from ..classes.fast import GreedyTokenizerFast
from ..opening.tokenizer import open_source
from ..sources.formats.json_vocabs import read_tokenizer_json
from ..sources.formats.vocab_file import VocabFile
from ..sources.retiring import matched_bytes
from ..storage.files import blaming, read_text
from ..support.terminal import note


@dataclass
class Contender:
    tokenizer: Any
    names: Any  # a tokenizer that spells the ids, which for a source and its mocks is the same one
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


def with_mocks(name: str, revision: str | None, trust_remote_code: bool) -> dict[str, Contender]:
    source = _open(name, revision, trust_remote_code)
    if isinstance(source, GreedyTokenizerFast):
        kind = "only a vocabulary, or greedy already" if Path(name).is_file() else "greedy already"
        raise ValueError(
            f"{name} is {kind}, so there is nothing for its mock to differ from. Name the "
            "tokenizer that it was made from, or compare it with another: --with OTHER."
        )
    with warnings.catch_warnings(action="ignore"):  # the report tells of the chat template
        greedy = GreedyTokenizerFast.mock_tokenizer(source)
        in_words = GreedyTokenizerFast.mock_tokenizer(source, keep_word_boundaries=True)
    lengths = list(map(len, matched_bytes(greedy.engine.definition)))
    tokenizers = {"source": source, "greedy": greedy, "greedy_in_words": in_words}
    return {key: Contender(each, greedy, lengths=lengths) for key, each in tokenizers.items()}


def with_other(
    name: str, other_name: str, revision: str | None, trust_remote_code: bool
) -> dict[str, Contender]:
    source = _open(name, revision, trust_remote_code)
    other = _open(other_name, None, trust_remote_code)
    for path, tokenizer in (name, source), (other_name, other):
        if getattr(tokenizer, "ids_differ_from_source", False):
            note(f"{path} is read as a vocabulary, and matched greedily.")
    return {
        "source": Contender(source, source),
        "other": Contender(other, other, _has_ids_of(source, other)),
    }


def _open(name: str, revision: str | None, trust_remote_code: bool) -> Any:
    """As it is, if it is a whole tokenizer. A vocabulary becomes a greedy one."""
    if not Path(name).is_file():
        return open_source(name, revision, trust_remote_code)
    with blaming(name):
        is_json = name.lower().endswith(".json")
        whole = read_tokenizer_json(VocabFile(Path(name), {}, [])) if is_json else None
        if whole and not whole.is_greedy:
            backend = Tokenizer.from_str(read_text(name))
            return PreTrainedTokenizerFast(tokenizer_object=backend, **whole.settings)
    return GreedyTokenizerFast.from_vocab_file(name)


def _has_ids_of(source: Any, other: Any) -> bool:
    """By decoding, since a mock may spell a token otherwise. Tokens may have been added to one."""
    size = min(len(source), len(other))
    ids = list(range(0, size, size // 1000 + 1))
    texts = (each.decode(ids, clean_up_tokenization_spaces=False) for each in (source, other))
    return len({"".join(text.split()) for text in texts}) == 1
