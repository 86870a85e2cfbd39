"""The working parts of one definition, each built on first use."""

import threading
from collections.abc import Callable
from functools import cached_property

from tokenizers import Tokenizer

from ..matching.lexicon import Matcher
from ..spec.components import SECTIONS
from ..spec.definition import Definition
from ..spec.template import Template
from ..stock.backend import BackendPlan
from ..text.stream import StreamWriter
from ..text.text_steps import UnsupportedStepError
from .decoding import Decoder
from .encoder import Encoder

# Imports a matcher when it is first needed. None: it is not installed.
MatcherSource = Callable[[], type[Matcher] | None]


class Engine:
    def __init__(self, definition: Definition, matcher: MatcherSource) -> None:
        self.definition = definition
        self._matcher = matcher
        self._threads = threading.local()

    @cached_property
    def plan(self) -> BackendPlan:
        return BackendPlan(self.definition)

    @cached_property
    def template(self) -> Template:
        return Template(self.definition.post_processor)

    @cached_property
    def decoder(self) -> Decoder:
        return Decoder(self.definition)

    @cached_property
    def encoder(self) -> Encoder | None:
        """None where only the stock backend can do the work."""
        if self.definition.foreign or not self.template.is_regular:
            return None
        try:
            writer = StreamWriter(self.definition)
        except UnsupportedStepError:
            return None
        matcher = self._matcher()
        return Encoder(self.definition, writer, self.template, matcher) if matcher else None

    @cached_property
    def _shared_backend(self) -> Tokenizer:
        return self.plan.build()

    def private_backend(self) -> Tokenizer:
        """This thread's own backend: truncation and padding are settings on it, not arguments."""
        if not hasattr(self._threads, "backend"):
            shared = self._shared_backend
            backend = Tokenizer(shared.model)  # shares the parts, where a copy would rebuild them
            for section in SECTIONS:
                setattr(backend, section, getattr(shared, section))
            added = sorted(shared.get_added_tokens_decoder().items())
            backend.add_tokens([token for _, token in added])
            self._threads.backend = backend
        return self._threads.backend
