"""Reads the changes that users make to `backend_tokenizer`."""

import json
from dataclasses import replace

from tokenizers import Tokenizer

from ..backend.plan import BackendPlan, own_sections
from ..definition.components import Sections, Step
from ..definition.definition import Definition
from ..definition.vocabulary import make_vocabulary
from ..storage.saved_format import added_in, sections_of


def read_edits(backend: Tokenizer, old: BackendPlan) -> Definition:
    serialized = backend.to_str()
    document = json.loads(serialized)
    sections, added = sections_of(document), added_in(document)
    own, matching = own_sections(sections)
    if not old.definition.replaced_backend and _still_matches(
        document["model"], own, matching, old
    ):
        unknown_id = old.model["vocab"].get(document["model"]["unk_token"])
        edited = replace(old.definition, added=added, unknown_id=unknown_id, **own)
        has_own_words = edited.pre_tokenizer != old.definition.pre_tokenizer
        return replace(edited, source_words=None) if has_own_words else edited
    vocabulary = make_vocabulary(backend.get_vocab(with_added_tokens=False))
    return Definition(
        vocabulary, added, old.definition.unknown_id, **sections, replaced_backend=serialized
    )


def _still_matches(model: Step, own: Sections, matching: list[Step], old: BackendPlan) -> bool:
    maps_bytes = any(step["type"] == "ByteLevel" for step in own["pre_tokenizer"])
    return (
        matching == old.matching_steps
        and maps_bytes == old.definition.vocabulary.needs_byte_backend
        and all(model.get(key) == value for key, value in old.model.items() if key != "unk_token")
    )
