"""A tokenizer's current definition, kept in step with the backend that it lends to users."""

import sys
from collections.abc import Callable
from typing import Any

from tokenizers import Tokenizer

from ..encoding.engine import Engine, MatcherSource
from ..spec.definition import Definition
from ..support.threads import fork_safe_lock
from .backend_edits import components_mark, contents_mark, read_edits

_editing = fork_safe_lock()


class State:
    """Shared by a tokenizer and its shallow copies, as a stock tokenizer's backend is.

    The backend is built on first request, because its regex takes longer than all the rest.
    `tokenizers` tells nobody of edits, so from then on each call has to look for them.
    """

    def __init__(self, definition: Definition, matcher: MatcherSource) -> None:
        self._matcher = matcher
        self._engine = Engine(definition, matcher)
        self._backend: Any = None
        self._unshared = object()  # has the reference count of a backend that nobody else holds
        self._recently_lent = False
        self.role_ids: dict[str, int] = {}  # the BOS and EOS ids that the template was made for
        self._source_steps = 0
        self._components: tuple[Any, ...] = ()
        self._contents: tuple[Any, ...] = ()

    def current(self) -> Engine:
        if self._backend is not None:
            self._follow_backend()
        return self._engine

    def lend(self) -> Tokenizer:
        with _editing:
            if self._backend is None:
                backend = self._engine.plan.build()
                self._remember(backend, self._engine)
                self._backend = backend
            self._recently_lent = True
            return self._backend

    def adopt(self, backend: Tokenizer) -> None:
        with _editing:
            self._backend, self._components = backend, ()
            self._follow_backend()

    def edit(self, change: Callable[[Definition], Definition]) -> None:
        with _editing:
            old = self.current()
            definition = change(old.definition)
            if definition is old.definition:
                return
            if definition.foreign:
                self.lend()
            self._switch(Engine(definition, self._matcher), old)
            if definition.foreign:
                self._components = ()  # only the backend can write its new JSON

    def _follow_backend(self) -> None:
        with _editing:
            # Listing the added tokens can cost a millisecond: skip it if nobody can have added any.
            held = sys.getrefcount(self._backend) > sys.getrefcount(self._unshared)
            reachable, self._recently_lent = self._recently_lent or held, held
            if components_mark(self._backend, self._source_steps) == self._components and (
                not reachable or contents_mark(self._backend) == self._contents
            ):
                return
            old = self._engine
            self._switch(Engine(read_edits(self._backend, old.plan), self._matcher), old)

    def _switch(self, engine: Engine, old: Engine) -> None:
        if self._backend is not None:
            engine.plan.update(self._backend, old.plan)
            self._remember(self._backend, engine)
        self._engine = engine

    def _remember(self, backend: Tokenizer, engine: Engine) -> None:
        self._source_steps = len(engine.definition.pre_tokenizer)
        self._components = components_mark(backend, self._source_steps)
        self._contents = contents_mark(backend)

    def __reduce__(self) -> tuple[Any, ...]:
        # One string, the same before and after use, so that `datasets` finds its cache again.
        return (
            _restore,
            (self.current().definition.to_json(), self._matcher),
            {"role_ids": self.role_ids},
        )

    def __deepcopy__(self, memo: dict[int, Any]) -> "State":
        state = State(self.current().definition, self._matcher)
        state.role_ids = dict(self.role_ids)
        return state


def _restore(serialized: str, matcher: MatcherSource) -> State:
    return State(Definition.from_json(serialized), matcher)
