"""A folder for transformers.js: the stock `tokenizer.json`, in steps that give our ids there."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..definition.components import Document, component_of
from ..definition.definition import Definition
from ..definition.spaces import TO_SPACE
from ..definition.template import template_step
from ..storage.settings import listed_templates, settings_of
from .byte_matchers import NO_PREFIX_REMEDY, missing_bytes
from .job import ExportJob, examples, overlapping
from .js_steps import decoder_for_js, normalizer_for_js, pre_tokenizer_for_js, with_added_as_bytes

FILES = "tokenizer.json", "tokenizer_config.json"


def write(job: ExportJob, path: Path) -> None:
    contents = _document(job), _config(job.tokenizer)
    path.mkdir()
    for name, content in zip(FILES, contents, strict=True):
        (path / name).write_bytes(json.dumps(content, ensure_ascii=False).encode())


def _document(job: ExportJob) -> Document:
    engine, obstacles = job.tokenizer.engine, list(_obstacles(job))
    document, sections, template = engine.plan.document(), engine.plan.sections(), engine.template
    sections["decoder"] = with_added_as_bytes(sections["decoder"], job.definition.added_ids)
    rewriters = {
        "normalizer": normalizer_for_js,
        "pre_tokenizer": pre_tokenizer_for_js,
        "decoder": decoder_for_js,
    }
    for section, rewrite in rewriters.items():
        steps = []
        for step in sections[section]:
            if (rewritten := rewrite(step)) is None:
                obstacles.append(f"the {step['type']} step of its {section.replace('_', '-')}")
            steps += rewritten or []
        document[section] = component_of(section, steps)
    job.refuse(obstacles)

    if not _needs_second_cut(job.definition):
        document["added_tokens"] = [t | {"normalized": False} for t in document["added_tokens"]]
    elif document["normalizer"] is None:
        # transformers.js looks for normalized tokens only if there is a normalizer.
        document["normalizer"] = {"type": "Sequence", "normalizers": []}
    # transformers.js runs only `TemplateProcessing` exactly, and finds its tokens by name.
    names = [*engine.plan.names, *job.definition.tokens[len(engine.plan.names) :]]
    document["post_processor"] = template_step(template.slots(False), template.slots(True), names)
    if document["model"]["type"] == "BPE":
        # No text is unknown here, but transformers.js would fuse the `<unk>`s that a text spells.
        document["model"] = document["model"] | {"fuse_unk": False}
    return document


def _obstacles(job: ExportJob) -> Iterator[str]:
    definition, engine = job.definition, job.tokenizer.engine
    added = definition.added.values()
    if definition.vocabulary.words.kind == "suffix":
        yield f"its word marks ({definition.vocabulary.words.affix})"
    if engine.plan.model["type"] == "BPE":
        yield from missing_bytes(definition)
    elif definition.unknown_id is None and not definition.drops_unknown:
        yield from (f"{part}, with no unk_token" for part in missing_bytes(definition))
    if not engine.template.is_regular:
        yield "its template, which repeats, drops or swaps texts"
    if job.tokenizer.split_special_tokens:
        yield "its setting split_special_tokens (set it to False, and save again)"
    if single := [token.content for token in added if token.single_word]:
        yield f"single_word on {examples(single)}"
    # transformers.js would put the first word's prefix before each word, and after added tokens.
    for at, step in enumerate(definition.pre_tokenizer):
        if step.get("prepend_scheme") == "first" and (at or _needs_second_cut(definition)):
            yield (
                "a prefix space for the first word alone, beside word boundaries or normalized "
                f"tokens {NO_PREFIX_REMEDY}"
            )


def _needs_second_cut(definition: Definition) -> bool:
    """Whether it matters that normalized tokens are cut out after the normalizer has run."""
    added = definition.added.values()
    letters = {letter for token in added if token.normalized for letter in token.content}
    if definition.normalizer not in ([], [TO_SPACE]):
        return bool(letters)
    is_ordered = any(left.normalized != right.normalized for left, right in overlapping(added))
    return is_ordered or (bool(definition.normalizer) and not letters.isdisjoint("▁ "))


def _config(tokenizer: Any) -> dict[str, Any]:
    config = {"tokenizer_class": "PreTrainedTokenizerFast", **settings_of(tokenizer)}
    if isinstance(templates := config.get("chat_template"), dict):
        config["chat_template"] = listed_templates(templates)
    return config
