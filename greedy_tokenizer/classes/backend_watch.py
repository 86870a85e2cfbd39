"""Notices edits to a lent backend, in a time that does not grow with its tokens.

`tokenizers` tells nobody of edits. So the methods that edit are wrapped, small components are
compared by their state, and large ones, which cannot be edited in place, by their identity.
"""

import weakref
from collections.abc import Callable
from functools import cache
from inspect import isgetsetdescriptor
from typing import Any

from tokenizers import Tokenizer, decoders, normalizers

from ..definition.components import parts_of
from ..support.internals import shared_part

_EDITING_METHODS = "add_tokens", "add_special_tokens", "train", "train_from_iterator"
_LARGE = normalizers.Precompiled, decoders.Sequence


class BackendWatch:
    def __init__(self, backend: Tokenizer) -> None:
        self.backend, self._was_edited = backend, True
        self._source_steps = 0
        self._meaning: list[Any] = []
        self._encoding: list[Any] = []
        self._handles: list[Any] = []  # kept, so that no new component gets an old one's address
        # By weak reference, because tokenizers 0.22 never frees a backend that refers to itself.
        for name in _EDITING_METHODS:
            setattr(backend, name, _noticed(weakref.ref(self), name))
        weakref.finalize(self, vars(backend).clear)

    def accept(self, source_steps: int) -> None:
        """Take the backend as it is now. Its pre-tokenizer has ours after the `source_steps`."""
        self._source_steps, self._was_edited, self._encoding = source_steps, False, []
        self._meaning, self._encoding = self._meaning_marks(), self._encoding_marks()
        backend = self.backend
        self._handles = [backend.model, backend.decoder, *parts_of(backend.normalizer)]

    def has_changed(self, for_encoding: bool) -> bool:
        """Decoding and looking tokens up depend on fewer parts, which are quicker to check."""
        return (
            self._was_edited
            or self._meaning_marks() != self._meaning
            or (for_encoding and self._encoding_marks() != self._encoding)
        )

    def _meaning_marks(self) -> list[Any]:
        backend = self.backend
        model = backend.model
        settings = map(model.__getattribute__, _settings(model.__class__))
        # An added token may decode as the normalizer writes it.
        parts = backend.decoder, *parts_of(backend.normalizer)
        return [shared_part(model), *settings, *map(_mark_of, parts)]

    def _encoding_marks(self) -> list[Any]:
        steps = parts_of(self.backend.pre_tokenizer)
        parts = self.backend.post_processor, *steps[: self._source_steps]
        marks = [len(steps), *map(_mark_of, parts)]
        # `str` abridges our huge regex to its digest. It could panic on a step of the user's.
        if not self._encoding or self._encoding[0] == len(steps):
            marks += map(str, steps[self._source_steps :])
        return marks


def _mark_of(part: Any) -> Any:
    if type(part) in _LARGE:
        return shared_part(part)
    return None if part is None else part.__getstate__()


@cache
def _settings(kind: type) -> list[str]:
    return [name for name, value in vars(kind).items() if isgetsetdescriptor(value)]


def _noticed(watch: "weakref.ref[BackendWatch]", name: str) -> Callable[..., Any]:
    def method(*arguments: Any, **options: Any) -> Any:
        watching = watch()
        assert watching is not None, "these methods go when the watch does"
        try:
            return getattr(Tokenizer, name)(watching.backend, *arguments, **options)
        finally:
            watching._was_edited = True

    return method
