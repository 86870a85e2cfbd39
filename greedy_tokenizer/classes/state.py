"""A tokenizer's current definition, kept in step with the backend that it lends to users."""

from collections.abc import Callable
from typing import Any

from tokenizers import Tokenizer

from ..definition.definition import Definition
from ..encoding.engine import Engine, ToolkitSource
from ..support.threads import fork_safe_lock
from .backend_edits import read_edits
from .backend_watch import BackendWatch

_editing = fork_safe_lock()


class State:
    """Shared by a tokenizer and its shallow copies, as a stock tokenizer's backend is.

    The backend is built on first request, because its regex takes longer than all the rest.
    From then on, each call looks for edits to it.
    """

    def __init__(self, definition: Definition, toolkit: ToolkitSource) -> None:
        self._toolkit = toolkit
        self.engine = Engine(definition, toolkit)
        self.watch: BackendWatch | None = None
        self.role_ids: dict[str, int] = {}  # the BOS and EOS ids that the template was made for

    def current(self, for_encoding: bool = True) -> Engine:
        if self.watch is not None:
            with _editing:
                if self.watch.has_changed(for_encoding):
                    self._switch(read_edits(self.watch.backend, self.engine.plan))
        return self.engine

    def lend(self) -> Tokenizer:
        with _editing:
            if self.watch is None:
                self.watch = BackendWatch(self.engine.plan.build())
                self.watch.accept(len(self.engine.definition.pre_tokenizer))
            return self.watch.backend

    def adopt(self, backend: Tokenizer) -> None:
        with _editing:
            if self.watch is None or backend is not self.watch.backend:
                self.watch = BackendWatch(backend)
            self.current()

    def edit(self, change: Callable[[Definition], Definition]) -> None:
        with _editing:
            old = self.current().definition
            if (definition := change(old)) is old:
                return
            backend = self.lend() if definition.replaced_backend else None
            self._switch(definition)
            if backend is not None:  # only the backend can write its new JSON
                self._switch(read_edits(backend, self.engine.plan))

    def _switch(self, definition: Definition) -> None:
        engine = Engine(definition, self._toolkit)
        if self.watch is not None:
            engine.plan.update(self.watch.backend, self.engine.plan)
            self.watch.accept(len(definition.pre_tokenizer))
        self.engine = engine

    def __reduce__(self) -> tuple[Any, ...]:
        # One string, the same before and after use, so that `datasets` finds its cache again.
        return (
            _restore,
            (self.current().definition.to_json(), self._toolkit),
            {"role_ids": self.role_ids},
        )

    def __deepcopy__(self, memo: dict[int, Any]) -> "State":
        state = State(self.current().definition, self._toolkit)
        state.role_ids = dict(self.role_ids)
        return state


def _restore(serialized: str, toolkit: ToolkitSource) -> State:
    return State(Definition.from_json(serialized), toolkit)
