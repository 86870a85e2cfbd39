"""Makes a source's pipeline greedy."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ..spec.components import BYTE_FALLBACK, FUSE, STRIP_FIRST_SPACE, Step, metaspace, replace_text
from ..spec.definition import Definition
from ..spec.prefix_space import SENTENCEPIECE_SPACE, adds_prefix, with_prefix_space
from ..spec.template import Template, renumbered
from ..storage.settings import LISTED, NAMED, renamed_tokens, special_tokens_in
from .documents import Source, refusal

ProcToken = Callable[[int, str, bool], str]

_TO_SPACE, _FROM_SPACE = (
    replace_text(SENTENCEPIECE_SPACE, " "),
    replace_text(" ", SENTENCEPIECE_SPACE),
)


def make_greedy(
    source: Source,
    substitute_space: bool = True,
    proc_token: ProcToken | None = None,
    add_prefix_space: bool | None = None,
    keep_word_boundaries: bool = False,
    **overrides: Any,
) -> dict[str, Any]:
    """The keywords that construct the greedy tokenizer."""
    substitute_space = overrides.pop("substitue_space", substitute_space)  # the original's spelling
    definition, settings = source.definition, dict(source.settings)
    if proc_token is not None:
        definition, new_names = _respelled(
            definition, proc_token, set(map(str, special_tokens_in(settings)))
        )
        settings = renamed_tokens(settings, new_names)
    if not source.is_greedy and _spells_spaces(definition):
        definition = replace(definition, decoder=_byte_joining(definition))
        if substitute_space:
            definition = _with_real_spaces(definition)
    if add_prefix_space is not None:
        definition = with_prefix_space(definition, add_prefix_space)
    if not source.is_greedy:
        definition = replace(definition, source_words=definition.pre_tokenizer)
    if not (source.is_greedy or keep_word_boundaries or definition.vocabulary.words.kind != "none"):
        definition = replace(definition, pre_tokenizer=_without_splitting(definition.pre_tokenizer))

    if isinstance(overrides.get(NAMED), list | tuple):
        overrides[LISTED] = overrides.pop(NAMED)
    template = Template(definition.post_processor)
    for role, edge in ("bos", template.before), ("eos", template.after):
        if overrides.get(f"{role}_token") and template.is_plain() and edge:
            settings[f"add_{role}_token"] = True  # the new token takes the old one's place
    # Making these special would change the source's ids: GPT-2 is often padded with `!`.
    ordinary = set(map(str, special_tokens_in(settings))) - definition.added_ids.keys()
    ordinary -= {settings.get("unk_token"), *map(str, special_tokens_in(overrides))}
    return {"vocab": definition, "_ordinary_tokens": sorted(ordinary), **settings, **overrides}


def _respelled(
    definition: Definition, proc_token: ProcToken, named: set[str]
) -> tuple[Definition, dict[str, str]]:
    old, vocabulary = definition.tokens, definition.vocabulary
    special = named | {token.content for token in definition.added.values() if token.special}
    new = [token and proc_token(i, token, token in special) for i, token in enumerate(old)]
    if wrong := [token for token in new if not isinstance(token, str)]:
        raise TypeError(f"proc_token must return a string, not {wrong[0]!r}")
    added = {i: token._replace(content=new[i]) for i, token in definition.added.items() if new[i]}
    if len({token.content for token in added.values()}) < len(added):
        raise ValueError("proc_token gave two added tokens the same spelling")
    new_names = {
        before: after
        for before, after in zip(old, new, strict=True)
        if before in special and before != after
    }
    if not all(new_names.values()):
        raise ValueError("proc_token must not return an empty string for a special token")
    tokens = tuple(token and new[i] for i, token in enumerate(vocabulary.tokens))
    result = replace(definition, vocabulary=replace(vocabulary, tokens=tokens), added=added)
    if result.vocabulary.needs_byte_backend != vocabulary.needs_byte_backend:
        raise refusal("proc_token leaves only some of the byte tokens")
    if new_names and definition.post_processor:
        result = replace(result, post_processor=renumbered(definition.post_processor, {}, new))
    return result, new_names


def _spells_spaces(definition: Definition) -> bool:
    steps = definition.normalizer + definition.pre_tokenizer
    return definition.vocabulary.spelling == "text" and any(
        step == _FROM_SPACE or step.get("replacement") == SENTENCEPIECE_SPACE for step in steps
    )


def _byte_joining(definition: Definition) -> list[Step]:
    """The same decoding, in the one form that grammar engines know and that we run fastest."""
    steps = definition.decoder or [metaspace(SENTENCEPIECE_SPACE)]
    others = [step for step in steps if step.get("replacement") != SENTENCEPIECE_SPACE]
    usual = _TO_SPACE, BYTE_FALLBACK, FUSE, STRIP_FIRST_SPACE
    if definition.vocabulary.words.kind != "none" or any(step not in usual for step in others):
        return steps
    strips = STRIP_FIRST_SPACE in steps or any(map(adds_prefix, steps))
    return list(usual if strips else usual[:-1])


def _with_real_spaces(definition: Definition) -> Definition:
    def respell(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: respell(item) for key, item in value.items()}
        return value.replace(SENTENCEPIECE_SPACE, " ") if isinstance(value, str) else value

    # The source cannot tell a `▁` in the text from a space, so neither do we.
    normalizer = [
        _TO_SPACE if step == _FROM_SPACE else respell(step) for step in definition.normalizer
    ]
    if _FROM_SPACE not in definition.normalizer:
        normalizer.append(_TO_SPACE)
    vocabulary = definition.vocabulary
    # An added `▁▁` of the vocabulary stands for spaces, which only matching can find.
    listed = range(len(vocabulary.tokens))
    added = {
        i: t
        for i, t in definition.added.items()
        if t.special or SENTENCEPIECE_SPACE not in t.content or i not in listed
    }
    tokens = tuple(
        t if i in added else t.replace(SENTENCEPIECE_SPACE, " ")
        for i, t in enumerate(vocabulary.tokens)
    )
    decoder = definition.decoder
    return replace(
        definition,
        vocabulary=replace(vocabulary, tokens=tokens),
        added=added,
        normalizer=normalizer,
        pre_tokenizer=[respell(step) for step in definition.pre_tokenizer],
        decoder=decoder if decoder[:1] == [_TO_SPACE] else [_FROM_SPACE, *decoder],
    )


def _without_splitting(steps: list[Step]) -> list[Step]:
    """A splitter stays if it drops text, or if a later step gives each of its words a prefix."""
    kept: list[Step] = []
    for step in reversed(steps):
        if any(map(adds_prefix, kept)):
            kept.insert(0, step)
        elif step["type"] == "ByteLevel":
            kept.insert(0, step | {"use_regex": False})
        elif step["type"] == "Metaspace":
            # After a splitter this splits nothing, but tokenizers 1.0 insists on it.
            follows_splitter = adds_prefix(step) and step is not steps[0]
            if adds_prefix(step) or step["replacement"] != " ":
                kept.insert(0, step | {"split": step["split"] and follows_splitter})
        elif _drops_text(step):
            kept.insert(0, step)
    return kept


def _drops_text(step: Step) -> bool:
    if step["type"] in ("Digits", "FixedLength", "UnicodeScripts"):
        return False
    # GPT-style patterns match every character, so keeping only their matches drops nothing.
    matches_all = step.get("invert") and r"\s+(?!\S)" in step["pattern"].get("Regex", "")
    return step.get("behavior", "Removed") == "Removed" and not matches_all
