"""A folder for transformers.js: the stock `tokenizer.json`, in steps that it runs as we do."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..spec.components import Document, component_of
from ..spec.template import template_step
from ..storage.settings import settings_of
from .byte_matchers import missing_bytes
from .job import ExportJob, examples
from .js_steps import decoder_for_js, normalizer_for_js, pre_tokenizer_for_js

FILES = "tokenizer.json", "tokenizer_config.json"


def write(job: ExportJob, path: Path) -> None:
    contents = _document(job), _config(job.tokenizer)
    path.mkdir()
    for name, content in zip(FILES, contents, strict=True):
        (path / name).write_bytes(json.dumps(content, ensure_ascii=False).encode())


def _document(job: ExportJob) -> Document:
    engine, obstacles = job.tokenizer.engine, list(_obstacles(job))
    document, sections, template = engine.plan.document(), engine.plan.sections(), engine.template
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

    # Without a normalizer, it would look for normalized added tokens together with the others.
    document["normalizer"] = document["normalizer"] or {"type": "Sequence", "normalizers": []}
    # It runs no other kind of template exactly, and finds a template's tokens by name.
    names = [*engine.plan.names, *job.definition.tokens[len(engine.plan.names) :]]
    document["post_processor"] = template_step(template.slots(False), template.slots(True), names)
    if document["model"]["type"] == "BPE":  # nothing is unknown, but it would fuse real `<unk>`s
        document["model"] = document["model"] | {"fuse_unk": False}
    return document


def _obstacles(job: ExportJob) -> Iterator[str]:
    definition, engine = job.definition, job.tokenizer.engine
    added = definition.added.values()
    if definition.vocabulary.words.kind == "suffix":
        yield f"its word marks ({definition.vocabulary.words.affix})"
    if engine.plan.model["type"] == "BPE":
        yield from missing_bytes(definition)
    elif definition.unknown_id is None:
        yield from (f"{part}, with no unk_token" for part in missing_bytes(definition))
    if not engine.template.is_regular:
        yield "its template, which repeats, drops or swaps texts"
    if job.tokenizer.split_special_tokens:
        yield "its setting split_special_tokens (set it to False, and save again)"
    if single := [token.content for token in added if token.single_word]:
        yield f"single_word on {examples(single)}"
    # It takes each word for the first, and each text after a normalized token.
    for at, step in enumerate(definition.pre_tokenizer):
        if step.get("prepend_scheme") == "first" and (at or any(t.normalized for t in added)):
            yield "a prefix for the first word alone, beside word boundaries or normalized tokens"


def _config(tokenizer: Any) -> dict[str, Any]:
    config = {"tokenizer_class": "PreTrainedTokenizerFast", **settings_of(tokenizer)}
    if isinstance(templates := config.get("chat_template"), dict):
        config["chat_template"] = [{"name": n, "template": t} for n, t in templates.items()]
    return config
