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

from ..spec.components import parts_of
from ..support.internals import shared_part

_EDITING_METHODS = "add_tokens", "add_special_tokens", "train", "train_from_iterator"
_LARGE = normalizers.Precompiled, decoders.Sequence


class BackendWatch:
    def __init__(self, backend: Tokenizer) -> None:
        self.backend, self._was_edited = backend, True
        self._source_steps = 0
        self._marks: list[Any] = []
        self._handles: list[Any] = []  # kept, so that no new component gets an old one's address
        # By weak reference, because tokenizers 0.22 never frees a backend that refers to itself.
        for name in _EDITING_METHODS:
            setattr(backend, name, _noticed(weakref.ref(self), name))
        weakref.finalize(self, vars(backend).clear)

    def accept(self, source_steps: int) -> None:
        """Take the backend as it is now. Its pre-tokenizer has ours after the `source_steps`."""
        self._source_steps, self._was_edited, self._marks = source_steps, False, []
        self._handles, self._marks = self._look()

    def has_changed(self) -> bool:
        return self._was_edited or self._look()[1] != self._marks

    def _look(self) -> tuple[list[Any], list[Any]]:
        backend = self.backend
        model, steps = backend.model, parts_of(backend.pre_tokenizer)
        marks = [
            shared_part(model),
            len(steps),
            *map(model.__getattribute__, _settings(model.__class__)),
        ]
        small = [*parts_of(backend.normalizer), backend.post_processor, backend.decoder]
        small += steps[: self._source_steps]
        for part in small:
            marks.append(shared_part(part) if type(part) in _LARGE else part.__getstate__())
        # `str` abridges our huge regex to its digest. It could panic on a step of the user's.
        if self._marks[1:2] == marks[1:2] or not self._marks:
            marks += map(str, steps[self._source_steps :])
        return [model, small], marks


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
