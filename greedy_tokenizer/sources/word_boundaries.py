"""Takes a source's word splitting out, so that matching runs over the whole text."""

from dataclasses import replace

from ..definition.components import Step
from ..definition.definition import Definition
from ..definition.prefix_space import adds_prefix
from ..definition.whole_tokens import literals_in


def with_word_boundaries(definition: Definition, kept: bool) -> Definition:
    """Whether or not matching keeps the boundaries, `word_ids()` will follow them."""
    steps = definition.pre_tokenizer
    if not kept and definition.vocabulary.words.kind == "none":
        steps = _without_splitting(steps)
    return replace(definition, pre_tokenizer=steps, source_words=definition.pre_tokenizer)


def has_word_boundaries(definition: Definition) -> bool:
    """Whether a greedy tokenizer matches inside its source's words or, without one, inside any."""
    source_steps = definition.source_words
    needed = 1 if source_steps is None else sum(map(_splits, source_steps))
    splitters = sum(map(_splits, definition.pre_tokenizer))
    return definition.vocabulary.words.kind != "none" or splitters >= needed


def _splits(step: Step) -> bool:
    return bool(step.get("split", True) and step.get("use_regex", True))


def _without_splitting(steps: list[Step]) -> list[Step]:
    """Keeps a step only if it drops text, keeps tokens whole, or gives words to a prefix step."""
    kept: list[Step] = []
    for step in reversed(steps):
        if any(map(adds_prefix, kept)):
            kept.insert(0, step)
        elif step["type"] == "ByteLevel":
            kept.insert(0, step | {"use_regex": False})
        elif step["type"] == "Metaspace":
            # After a splitter, `split` changes nothing, but tokenizers 1.0 needs it to be on.
            follows_splitter = adds_prefix(step) and step is not steps[0]
            if adds_prefix(step) or step["replacement"] != " ":
                kept.insert(0, step | {"split": step["split"] and follows_splitter})
        elif _drops_text(step) or literals_in(step):
            kept.insert(0, step)
    return kept


def _drops_text(step: Step) -> bool:
    if step["type"] in ("Digits", "FixedLength", "UnicodeScripts"):
        return False
    # GPT-style patterns match every character, so keeping only their matches drops nothing.
    matches_all = step.get("invert") and r"\s+(?!\S)" in step["pattern"].get("Regex", "")
    return step.get("behavior", "Removed") == "Removed" and not matches_all
