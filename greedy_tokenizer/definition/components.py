"""The sections of a `tokenizer.json`, as flat lists of steps."""

import json
from typing import Any

from tokenizers import Tokenizer, normalizers, pre_tokenizers

Step = dict[str, Any]
Document = dict[str, Any]
Sections = dict[str, Any]  # each section's steps, to pass on as keywords

# Each section, and the key under which its `Sequence` lists the steps.
SECTIONS = {
    "normalizer": "normalizers",
    "pre_tokenizer": "pretokenizers",
    "post_processor": "processors",
    "decoder": "decoders",
}


def steps_of(section: str, component: Step | None) -> list[Step]:
    if component is None:
        return []
    if component["type"] != "Sequence":
        return [component]
    return [step for child in component[SECTIONS[section]] for step in steps_of(section, child)]


def sections_of(document: Document) -> Sections:
    return {section: steps_of(section, document.get(section)) for section in SECTIONS}


def component_of(section: str, steps: list[Step]) -> Step | None:
    # A pre-tokenizer is always a Sequence. transformers 4 overwrites `add_prefix_space` on any
    # other, and SGLang replaces a loaded one whose type is not that of the file's.
    if len(steps) == 1 and section != "pre_tokenizer":
        return steps[0]
    return {"type": "Sequence", SECTIONS[section]: steps} if steps else None


def stock_tokenizer(model: Step | None = None, **sections: list[Step]) -> Tokenizer:
    document = {section: component_of(section, steps) for section, steps in sections.items()}
    document["model"] = model or {"type": "WordLevel", "vocab": {}, "unk_token": ""}
    return Tokenizer.from_str(json.dumps(document))


def stock_component(section: str, steps: list[Step]) -> Any:
    return getattr(stock_tokenizer(None, **{section: steps}), section)


def replace_text(old: str, new: str) -> Step:
    return {"type": "Replace", "pattern": {"String": old}, "content": new}


def replace_regex(pattern: str, new: str) -> Step:
    return {"type": "Replace", "pattern": {"Regex": pattern}, "content": new}


def split(pattern: str, behavior: str = "Isolated") -> Step:
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": behavior, "invert": False}


def metaspace(replacement: str, scheme: str = "always", *, splits: bool = False) -> Step:
    return {
        "type": "Metaspace",
        "replacement": replacement,
        "prepend_scheme": scheme,
        "split": splits,
    }


def byte_level(*, prefix_space: bool = False, splits: bool = False) -> Step:
    return {
        "type": "ByteLevel",
        "add_prefix_space": prefix_space,
        "trim_offsets": False,
        "use_regex": splits,
    }


def doubled_first_char(step: Step) -> str | None:
    """The space or `▁` that this step doubles at the start of a text, if it is such a step."""
    for char in " ▁":
        if step.get("pattern") == {"Regex": rf"\A{char}"} and step["content"] == char * 2:
            return char
    return None


FUSE: Step = {"type": "Fuse"}
BYTE_FALLBACK: Step = {"type": "ByteFallback"}
STRIP_FIRST_SPACE: Step = {"type": "Strip", "content": " ", "start": 1, "stop": 0}
STRIP_SPACES: list[Step] = [FUSE, replace_regex(r"\A\s+|\s+\z", "")]


def parts_of(component: Any) -> list[Any]:
    """The steps of a stock `Sequence`, as live objects. Any other component is its only step."""
    if type(component) not in (normalizers.Sequence, pre_tokenizers.Sequence):
        return [component]
    return [part for child in component for part in parts_of(child)]
