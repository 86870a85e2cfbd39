"""Ids to text."""

from collections.abc import Sequence
from functools import cached_property
from operator import itemgetter
from typing import Any

from ..spec.components import FUSE, STRIP_FIRST_SPACE, stock_component
from ..spec.definition import Definition
from ..spec.vocabulary import check_id


class Decoder:
    """Joins bytes where the definition's decoder amounts to that, and runs the decoder elsewhere.

    The stock `ByteFallback` cannot do the joining: it replaces good bytes next to a bad one.
    """

    def __init__(self, definition: Definition) -> None:
        self._definition = definition
        steps = list(definition.decoder)
        self._strips_space = steps[-1:] == [STRIP_FIRST_SPACE]
        self._replacements = []
        while steps and "String" in steps[0].get("pattern", ()):
            step = steps.pop(0)
            self._replacements.append(
                (step["pattern"]["String"].encode(), step["content"].encode())
            )
        kinds = [step["type"] for step in steps[: len(steps) - self._strips_space] if step != FUSE]
        in_bytes = definition.vocabulary.needs_byte_backend
        self._joins_bytes = (
            not definition.foreign
            and kinds == ["ByteLevel" if in_bytes else "ByteFallback"]
            and not (in_bytes and self._replacements)
            and (in_bytes or FUSE in steps or not self._strips_space)
        )

    @cached_property
    def _all(self) -> list[str]:
        """By id, what to join: the bytes as Latin-1, which joins faster than `bytes` do."""
        definition, vocabulary = self._definition, self._definition.vocabulary
        if not self._joins_bytes:
            return definition.tokens
        pieces = vocabulary.token_bytes + [b""] * (len(definition.tokens) - len(vocabulary.tokens))
        for token_id, token in definition.added.items():
            if token_id in definition.unmatchable or token_id >= len(vocabulary.tokens):
                pieces[token_id] = token.content.encode()
        for old, new in self._replacements:
            pieces = [piece.replace(old, new) for piece in pieces]
        return [piece.decode("latin-1") for piece in pieces]

    @cached_property
    def _ordinary(self) -> list[str]:
        pieces = list(self._all)
        for token_id, token in self._definition.added.items():
            if token.special:
                pieces[token_id] = ""
        return pieces

    @cached_property
    def _stock(self) -> Any:
        return stock_component("decoder", self._definition.decoder)

    def decode(self, ids: Sequence[int], skip_special_tokens: bool = False) -> str:
        table = self._ordinary if skip_special_tokens else self._all
        try:
            if len(ids) == 1 and ids[0] >= 0:
                pieces = [table[ids[0]]]
            else:
                pieces = itemgetter(*ids)(table) if ids and min(ids) >= 0 else _look_up(ids, table)
        except (IndexError, TypeError):
            pieces = _look_up(ids, table)
        return self._join(pieces)

    def decode_tokens(self, tokens: Sequence[str]) -> str:
        if not self._joins_bytes:
            return self._join(tokens)
        table, id_of = self._all, self._definition.id_of
        return self._join(
            [t.encode().decode("latin-1") if (i := id_of(t)) is None else table[i] for t in tokens]
        )

    def _join(self, pieces: Sequence[str]) -> str:
        if self._joins_bytes:
            text = "".join(pieces).encode("latin-1").decode("utf-8", "replace")
            return text.removeprefix(" ") if self._strips_space else text
        tokens = list(filter(None, pieces))
        return self._stock.decode(tokens) if tokens and self._stock else " ".join(tokens)


def clean_up(text: str) -> str:
    """What `clean_up_tokenization_spaces` does. transformers 5.0 has no method for it."""
    for spaced in " .", " ?", " !", " ,", " ' ", " n't", " 'm", " 's", " 've", " 're":
        text = text.replace(spaced, spaced.strip())
    return text


def _look_up(ids: Sequence[int], table: list[str]) -> list[str]:
    checked = [i if type(i) is int and i >= 0 else check_id(i) for i in ids]
    # Models pad their embeddings, so they can predict ids past the end.
    return [table[i] for i in checked if i < len(table)]
