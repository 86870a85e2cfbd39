"""Ids to text."""

from collections.abc import Sequence
from operator import itemgetter
from typing import Any

from ..definition.components import FUSE, STRIP_FIRST_SPACE, stock_component
from ..definition.definition import Definition
from ..definition.spelling import to_byte_level
from ..definition.vocabulary import check_id
from ..support.lazy import cached_property


class Decoder:
    """Joins bytes where the definition's decoder amounts to that, and runs the decoder elsewhere.

    The stock `ByteFallback` cannot do the joining: it replaces good bytes next to a bad one.
    """

    def __init__(self, definition: Definition) -> None:
        self._definition = definition
        self._gatherers: dict[bool, Any] = {}
        steps = list(definition.decoder)
        is_word_piece = [step["type"] for step in steps] == ["WordPiece"]
        self._word_prefix: Any = steps[0]["prefix"] if is_word_piece else None
        self._strips_space = steps[-1:] == [STRIP_FIRST_SPACE]
        self._replacements = []
        while steps and "String" in steps[0].get("pattern", ()):
            step = steps.pop(0)
            self._replacements.append(
                (step["pattern"]["String"].encode(), step["content"].encode())
            )
        kinds = [step["type"] for step in steps[: len(steps) - self._strips_space] if step != FUSE]
        in_bytes = definition.vocabulary.needs_byte_backend
        self.joins_bytes = (
            kinds == ["ByteLevel" if in_bytes else "ByteFallback"]
            and not (in_bytes and self._replacements)
            and (in_bytes or FUSE in steps or not self._strips_space)
        )

    @cached_property
    def _names(self) -> list[str]:
        """By id, what the definition's decoder takes."""
        definition, vocabulary = self._definition, self._definition.vocabulary
        if any(step["type"] == "ByteLevel" for step in definition.decoder):
            return list(map(to_byte_level, definition.token_bytes))
        names = list(vocabulary.tokens) + definition.tokens[len(vocabulary.tokens) :]
        for token_id, text in definition.added_texts.items():
            names[token_id] = text
        return names

    @cached_property
    def _all(self) -> list[str]:
        """By id, what to join."""
        if self._word_prefix is not None:
            return list(map(self._after_another, self._names))
        if not self.joins_bytes:
            return self._names
        pieces = self._definition.token_bytes
        for old, new in self._replacements:
            pieces = [piece.replace(old, new) for piece in pieces]
        return [piece.decode("latin-1") for piece in pieces]  # strings join faster than bytes

    def _after_another(self, name: str) -> str:
        """WordPiece decodes each token but the first by itself: `##ing` is `ing`, `.` is `.`."""
        stem = name.removeprefix(self._word_prefix)
        if stem.isalnum():  # nothing to clean up
            return stem if name.startswith(self._word_prefix) else " " + stem
        return name and self._stock.decode(["", name])

    @cached_property
    def _ordinary(self) -> list[str]:
        pieces = list(self._all)
        for token_id in self._definition.special_ids:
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
        if self._word_prefix is None:
            return self._join(pieces)
        names, skipped = self._names, self._definition.special_ids if skip_special_tokens else ()
        for first in ids:
            if first < len(names) and names[first] and first not in skipped:
                return self._join([names[first]]) + "".join(pieces)[len(table[first]) :]
        return ""

    def gatherer(self, kind: Any, skip_special_tokens: bool) -> Any:
        """The kernel's way to join bytes."""
        if skip_special_tokens not in self._gatherers:
            table = self._ordinary if skip_special_tokens else self._all
            pieces = [piece.encode("latin-1") for piece in table]
            self._gatherers[skip_special_tokens] = kind(pieces, self._strips_space)
        return self._gatherers[skip_special_tokens]

    def decode_tokens(self, tokens: Sequence[str]) -> str:
        table, id_of = self._all if self.joins_bytes else self._names, self._definition.id_of
        coding = "latin-1" if self.joins_bytes else "utf-8"
        return self._join(
            [t.encode().decode(coding) if (i := id_of(t)) is None else table[i] for t in tokens]
        )

    def _join(self, pieces: Sequence[str]) -> str:
        if self.joins_bytes:
            text = "".join(pieces).encode("latin-1").decode("utf-8", "replace")
            return text.removeprefix(" ") if self._strips_space else text
        tokens = list(filter(None, pieces))
        return self._stock.decode(tokens) if tokens and self._stock else " ".join(tokens)


def _look_up(ids: Sequence[int], table: list[str]) -> list[str]:
    checked = [i if type(i) is int and i >= 0 else check_id(i) for i in ids]
    # Models pad their embeddings, so they can predict ids past the end.
    return [table[i] for i in checked if i < len(table)]
