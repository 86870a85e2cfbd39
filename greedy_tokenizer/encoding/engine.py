"""The working parts of one definition, each built on first use."""

import threading
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from ..backend.plan import BackendPlan
from ..definition.components import SECTIONS
from ..definition.definition import Definition
from ..definition.spaces import with_real_spaces
from ..definition.template import Template
from ..matching.lexicon import bounds_of
from ..matching.toolkit import PYTHON_TOOLKIT, Toolkit
from ..preprocessing.component_writer import without_panics
from ..preprocessing.pipeline import Pipeline
from ..support.lazy import cached_property
from .decoding import Decoder
from .encoder import Encoder
from .jobs import Encoded, Job
from .offsets import Trimmer
from .words import SourceWords

ToolkitSource = Callable[[], Toolkit]  # imports a toolkit when it is first needed


class Engine:
    # Starting numba takes longer than this many short texts take in Python, and many programs
    # encode no more. Counted for the process, which has to start it only once.
    texts_left_for_python = 32
    ids_left_for_python = 1 << 22  # the same for decoding

    def __init__(self, definition: Definition, toolkit: ToolkitSource) -> None:
        self.definition = definition
        self._toolkit = toolkit
        self._threads = threading.local()

    @cached_property
    def plan(self) -> BackendPlan:
        return BackendPlan(self.definition)

    @cached_property
    def template(self) -> Template:
        return Template(self.definition.post_processor)

    @cached_property
    def target_template(self) -> Template:
        steps = self.definition.target_post_processor
        return self.template if steps is None else Template(steps)

    @cached_property
    def decoder(self) -> Decoder:
        return Decoder(self.definition)

    @cached_property
    def trimmer(self) -> Trimmer:
        return Trimmer(self._written_pipeline)

    @cached_property
    def toolkit(self) -> Toolkit:
        Engine.texts_left_for_python = 0
        return self._toolkit()

    @cached_property
    def _written_pipeline(self) -> Pipeline:
        return Pipeline(self.definition)

    @cached_property
    def _pipeline(self) -> Pipeline:
        """The fastest one that gives the same ids. It takes a moment to find."""
        definition = self.definition
        # Without a source's steps, words are parted at white space, and that tells `▁` from spaces.
        if definition.source_words is not None:
            definition = with_real_spaces(definition)
        return self._written_pipeline if definition is self.definition else Pipeline(definition)

    @cached_property
    def _source_words(self) -> SourceWords:
        return SourceWords(self._pipeline, self.toolkit)

    @cached_property
    def encoder(self) -> Encoder | None:
        """None where only the stock backend can match."""
        return self._encoder_on(self._pipeline, self.toolkit)

    @cached_property
    def python_encoder(self) -> Encoder | None:
        """Slow, but ready at once."""
        return self._encoder_on(self._written_pipeline, PYTHON_TOOLKIT)

    def _encoder_on(self, pipeline: Pipeline, toolkit: Toolkit) -> Encoder | None:
        definition = self.definition
        # Our matchers read bytes, but a step after `ByteLevel` would need GPT-2's letters.
        early_steps = definition.normalizer + definition.pre_tokenizer[:-1]
        if any(step["type"] == "ByteLevel" for step in early_steps):
            return None
        return Encoder(pipeline, toolkit)

    def encode(
        self, texts: Sequence[str], split_special: bool, offsets: bool = False, words: bool = False
    ) -> Encoded:
        """Without a template. With `offsets` or `words`, the result has its `places`."""
        encoder, places = self.encoder, offsets or words
        is_ours = encoder is not None and (not places or encoder.knows_places)
        if encoder is not None and is_ours:
            encoded = encoder.encode(Job(texts), split_special, places)
        else:
            encoded = self._encode_on_backend(texts, split_special, places)
        if words and not (is_ours and self._source_words.are_matched_in):
            self._source_words.assign(encoded, texts, split_special)
        return encoded

    def gathered(self, rows: Any, skip_special_tokens: bool) -> list[str] | None:
        """The texts of a list of lists or a matrix of ids, or None where Python has to decode."""
        if Engine.texts_left_for_python > 0 and Engine.ids_left_for_python > 0:
            Engine.ids_left_for_python -= len(rows) * len(rows[0])
            if Engine.ids_left_for_python > 0:
                return None
        if not self.decoder.joins_bytes or (kind := self.toolkit.gatherer) is None:
            return None
        return self.decoder.gatherer(kind, skip_special_tokens).texts_of(rows)

    def _encode_on_backend(self, texts: Sequence[str], split: bool, places: bool) -> Encoded:
        if not all(isinstance(text, str) for text in texts):
            raise TypeError("texts must be strings")  # the backend would take two for a pair
        backend = self.private_backend()
        backend.encode_special_tokens, backend.post_processor = split, None
        backend.no_truncation()
        backend.no_padding()
        with without_panics():
            rows = (backend.encode_batch if places else backend.encode_batch_fast)(list(texts))
        ids = np.fromiter(chain.from_iterable(row.ids for row in rows), np.int32)
        encoded = Encoded(ids, bounds_of(map(len, rows)))
        if not places:
            return encoded
        spans = chain.from_iterable(row.offsets for row in rows)
        found = np.zeros((3, len(ids)), np.int32)
        found[:2] = np.fromiter(chain.from_iterable(spans), np.int32).reshape(-1, 2).T
        return encoded._replace(places=tuple(found))

    @cached_property
    def _shared_backend(self) -> Tokenizer:
        return self.plan.build()

    def private_backend(self) -> Tokenizer:
        """Each thread has its own, because a backend keeps a call's options as its settings."""
        if not hasattr(self._threads, "backend"):
            shared = self._shared_backend
            backend = Tokenizer(shared.model)  # shares the parts, where a copy would rebuild them
            for section in SECTIONS:
                setattr(backend, section, getattr(shared, section))
            added = sorted(shared.get_added_tokens_decoder().items())
            backend.add_tokens([token for _, token in added])
            self._threads.backend = backend
        return self._threads.backend
