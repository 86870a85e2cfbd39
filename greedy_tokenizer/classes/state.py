"""A tokenizer's current definition, kept in step with the backend that users may be holding."""

from collections.abc import Callable
from typing import Any

from tokenizers import Tokenizer

from ..backend.edits import BackendWatch, read_edits
from ..definition.definition import Definition
from ..encoding.engine import Engine, ToolkitSource
from ..support.threads import fork_safe_lock

_editing = fork_safe_lock()


class State:
    """Shared by a tokenizer and its shallow copies, as a stock tokenizer's backend is.

    The backend is built on first request, because its regex takes longer than all the rest.
    From then on, each call looks for edits to it.
    """

    def __init__(
        self, definition: Definition, toolkit: ToolkitSource, edge_ids: dict[str, int]
    ) -> None:
        self._toolkit = toolkit
        self.engine = Engine(definition, toolkit)
        self.watch: BackendWatch | None = None
        self.edge_ids = edge_ids  # the BOS and EOS that the template was made for

    def current(self, for_encoding: bool = True) -> Engine:
        if self.watch is not None:
            with _editing:
                if self.watch.has_changed(for_encoding):
                    self._switch(read_edits(self.watch.backend, self.engine.plan))
        return self.engine

    def backend(self) -> Tokenizer:
        with _editing:
            if self.watch is None:
                self.watch = BackendWatch(self.engine.plan.build())
                self.watch.accept(len(self.engine.definition.pre_tokenizer))
            return self.watch.backend

    def adopt(self, backend: Tokenizer) -> None:
        with _editing:
            if self.watch is None or backend is not self.watch.backend:
                read_edits(backend, self.engine.plan)  # so that a refusal changes nothing
                self.watch = BackendWatch(backend)
            self.current()

    def edit(self, change: Callable[[Definition], Definition]) -> None:
        with _editing:
            old = self.current().definition
            if (definition := change(old)) is not old:
                self._switch(definition)

    def _switch(self, definition: Definition) -> None:
        engine = Engine(definition, self._toolkit)
        if self.watch is not None:
            engine.plan.update(self.watch.backend, self.engine.plan)
            self.watch.accept(len(definition.pre_tokenizer))
        self.engine = engine

    def __reduce__(self) -> tuple[Any, ...]:
        # One string, the same before and after use, so that `datasets` finds its cache again.
        return _restored, (self.current().definition.to_json(), self._toolkit, self.edge_ids)

    def __deepcopy__(self, memo: dict[int, Any]) -> "State":
        return State(self.current().definition, self._toolkit, dict(self.edge_ids))


def _restored(serialized: str, toolkit: ToolkitSource, edge_ids: dict[str, int]) -> State:
    return State(Definition.from_json(serialized), toolkit, edge_ids)
