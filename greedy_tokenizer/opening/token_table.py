"""What each id of any tokenizer stands for, for people to read.

GPT-2's `Ġthe` and Mistral's `▁the` are both b" the". BERT's `##ing` keeps its mark.
"""

from typing import Any

from ..classes.fast import GreedyTokenizerFast
from ..definition.definition import Added, Definition
from ..definition.vocabulary import make_vocabulary
from ..sources.inspection import inspect_tokenizer


class TokenTable:
    def __init__(self, tokenizer: Any) -> None:
        is_greedy = isinstance(tokenizer, GreedyTokenizerFast)
        definition = tokenizer.engine.definition if is_greedy else _definition_of(tokenizer)
        self._added = definition.added
        self._retired = definition.retired if is_greedy else frozenset()
        self.token_bytes = definition.bytes_with_real_spaces()
        for token_id, token in definition.added.items():
            if token.special:
                self.token_bytes[token_id] = token.content.encode()

    def kind(self, token_id: int) -> str:
        if token := self._added.get(token_id):
            return "special" if token.special else "added"
        if token_id in self._retired:
            return "retired"
        return {0: "hole", 1: "byte"}.get(len(self.token_bytes[token_id]), "ordinary")


def _definition_of(tokenizer: Any) -> Definition:
    try:
        return inspect_tokenizer(tokenizer).definition
    except ValueError:  # a tokenizer that cannot be mocked still has a list of tokens
        added = {i: Added.of(token) for i, token in tokenizer.added_tokens_decoder.items()}
        names = [token.content for token in added.values()]
        return Definition(make_vocabulary(tokenizer.get_vocab(), added=names), added)
