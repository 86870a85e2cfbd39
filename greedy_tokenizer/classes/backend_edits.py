"""Notices and reads the changes that users make to `backend_tokenizer`."""

import json
from dataclasses import replace
from typing import Any

from tokenizers import Tokenizer, pre_tokenizers

from ..spec.components import Sections, Step
from ..spec.definition import Definition
from ..spec.vocabulary import make_vocabulary
from ..stock.backend import BackendPlan, own_sections
from ..storage.saved_format import added_in, sections_of


def components_mark(backend: Tokenizer, source_steps: int) -> tuple[Any, ...]:
    """Changes with any component that is edited in place. `str` abridges our huge regex."""
    whole = backend.pre_tokenizer
    steps = list(whole) if isinstance(whole, pre_tokenizers.Sequence) else [whole]
    small = backend.normalizer, backend.post_processor, backend.decoder, *steps[:source_steps]
    states = (None if part is None else part.__getstate__() for part in small)
    return *states, *map(str, steps[source_steps:])


def contents_mark(backend: Tokenizer) -> tuple[Any, ...]:
    """Changes with what can only be edited through the backend itself."""
    model, size = backend.model, backend.get_vocab_size(with_added_tokens=False)
    sample = [model.id_to_token(token_id) for token_id in range(0, size, size // 16 + 1)]
    unknown = getattr(model, "unk_token", None)
    return backend.get_added_tokens_decoder(), type(model), size, sample, unknown


def read_edits(backend: Tokenizer, old: BackendPlan) -> Definition:
    serialized = backend.to_str()
    document = json.loads(serialized)
    sections, added = sections_of(document), added_in(document)
    own, matching = own_sections(sections)
    if not old.definition.foreign and _still_matches(document["model"], own, matching, old):
        unknown_id = old.model["vocab"].get(document["model"]["unk_token"])
        return replace(old.definition, added=added, unknown_id=unknown_id, **own)
    vocabulary = make_vocabulary(backend.get_vocab(with_added_tokens=False))
    return Definition(vocabulary, added, old.definition.unknown_id, **sections, foreign=serialized)


def _still_matches(model: Step, own: Sections, matching: list[Step], old: BackendPlan) -> bool:
    maps_bytes = any(step["type"] == "ByteLevel" for step in own["pre_tokenizer"])
    return (
        matching == old.matching_steps
        and maps_bytes == old.definition.vocabulary.needs_byte_backend
        and all(model.get(key) == value for key, value in old.model.items() if key != "unk_token")
    )
