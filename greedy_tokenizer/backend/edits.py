"""Notices and reads the edits that a user makes to `backend_tokenizer`.

`tokenizers` tells nobody of edits, and reading the whole backend takes a tenth of a second. So the
methods that edit are wrapped, assignments are reported, and only the small components, which can
be edited in place, are compared on each call.
"""

import json
import weakref
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from inspect import isgetsetdescriptor
from typing import Any

from tokenizers import Tokenizer, decoders, normalizers

from ..definition.components import parts_of, sections_of
from ..definition.definition import Definition, added_in
from ..support.internals import ON_ASSIGNMENT, report_assignments
from .plan import BackendPlan, own_sections

_EDITING_METHODS = "add_tokens", "add_special_tokens", "train", "train_from_iterator"
_MAY_BE_LARGE = "model", "normalizer", "pre_tokenizer", "decoder"
_RULES_DIFFER_ON = "Ａﬁé\t\u200b▁"  # SentencePiece's normalization rules, which are large
_REMEDY = "Use the stock class for that: PreTrainedTokenizerFast(tokenizer_object=backend)."


class BackendWatch:
    def __init__(self, backend: Tokenizer) -> None:
        self.backend, self._was_edited = backend, True
        self._own_steps = 0
        self._decoding: list[Any] = []
        self._encoding: list[Any] = []
        # By weak reference, because tokenizers 0.22 never frees a backend that refers to itself.
        watch = weakref.ref(self)
        report_assignments()
        vars(backend)[ON_ASSIGNMENT] = _noticing_assignments(watch)
        vars(backend).update({name: _noticing_calls(watch, name) for name in _EDITING_METHODS})
        weakref.finalize(self, vars(backend).clear)

    def accept(self, own_steps: int) -> None:
        """Take the backend as it is now. Its matching steps come after `own_steps` others."""
        self._own_steps, self._was_edited, self._encoding = own_steps, False, []
        self._decoding, self._encoding = self._decoding_state(), self._encoding_state()

    def has_changed(self, for_encoding: bool) -> bool:
        """Decoding and looking tokens up depend on fewer parts, which are quicker to check."""
        return (
            self._was_edited
            or self._decoding_state() != self._decoding
            or (for_encoding and self._encoding_state() != self._encoding)
        )

    def _decoding_state(self) -> list[Any]:
        backend = self.backend
        model = backend.model
        settings = map(model.__getattribute__, _settings(model.__class__))
        # The normalizer counts too, because an added token decodes to its normalized text.
        return [*settings, *map(_state_of, (backend.decoder, *parts_of(backend.normalizer)))]

    def _encoding_state(self) -> list[Any]:
        steps = parts_of(self.backend.pre_tokenizer)
        parts = self.backend.post_processor, *steps[: self._own_steps]
        state = [len(steps), *map(_state_of, parts)]
        # `str` shortens our huge regex to its digest. It can panic on a step that the user put in.
        if not self._encoding or self._encoding[0] == len(steps):
            state += map(str, steps[self._own_steps :])
        return state


def read_edits(backend: Tokenizer, old: BackendPlan) -> Definition:
    """The definition of a backend that was built from `old`, and may have been edited since."""
    try:
        document = json.loads(backend.to_str())
    except Exception:
        raise ValueError(
            "backend_tokenizer has a custom component that is written in Python, which a greedy "
            f"tokenizer can neither run nor save. Take it out again. {_REMEDY}"
        ) from None
    definition, model = old.definition, document["model"]
    own, matching = own_sections(sections_of(document))
    maps_bytes = any(step["type"] == "ByteLevel" for step in own["pre_tokenizer"])
    if (
        matching != old.matching_steps
        or maps_bytes != definition.vocabulary.needs_byte_backend
        or any(model.get(key) != value for key, value in old.model.items() if key != "unk_token")
    ):
        raise ValueError(
            "the model or the matching steps of backend_tokenizer were replaced, so it is no "
            f"longer greedy. Put them back, and add steps only before them. {_REMEDY}"
        )
    edited = replace(definition, added=added_in(document), **own)
    if model["unk_token"] != old.model["unk_token"]:
        edited = replace(edited, unknown_id=model["vocab"].get(model["unk_token"]))
    has_own_words = edited.pre_tokenizer != definition.pre_tokenizer
    return replace(edited, source_words=None) if has_own_words else edited


def _state_of(part: Any) -> Any:
    if part is None or type(part) is decoders.Sequence:  # which cannot be edited in place
        return None
    if type(part) is normalizers.Precompiled:
        return part.normalize_str(_RULES_DIFFER_ON)
    try:
        return part.__getstate__()
    except Exception:  # a custom component, which `read_edits` will name
        return object()


@cache
def _settings(kind: type) -> list[str]:
    return [name for name, value in vars(kind).items() if isgetsetdescriptor(value)]


def _noticing_assignments(watch: "weakref.ref[Any]") -> Callable[[str], None]:
    def notice(name: str) -> None:
        if name in _MAY_BE_LARGE and (watching := watch()):
            watching._was_edited = True

    return notice


def _noticing_calls(watch: "weakref.ref[Any]", name: str) -> Callable[..., Any]:
    def method(*arguments: Any, **options: Any) -> Any:
        watching: Any = watch()
        try:
            return getattr(Tokenizer, name)(watching.backend, *arguments, **options)
        finally:
            watching._was_edited = True

    return method
