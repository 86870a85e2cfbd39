"""What the class in a saved folder's code file needs to know, where the package is not installed.

That class is the stock one with a few changes, and has to stay short. So the reasoning about where
the stock backend differs from us is done here, and saved in the manifest.
"""

from collections.abc import Iterator
from typing import Any

from ..backend.plan import BackendPlan
from ..definition.components import BYTE_FALLBACK, stock_component, stock_tokenizer
from ..definition.prefix_space import adds_prefix
from ..definition.spelling import NAME_MARK, is_byte_token
from ..matching.trie_regex import escape
from .saved_format import tokens_named
from .settings import FLAGS, NAMED_ROLES


def facts_for_small_class(tokenizer: Any, plan: BackendPlan, settings: dict[str, Any]) -> Any:
    definition, vocabulary = plan.definition, plan.definition.vocabulary
    suffix = vocabulary.words.affix if vocabulary.words.kind == "suffix" else ""
    guesses = tokens_named(plan.names, vocabulary.words, plan.matching_steps)
    # Texts that are one byte, that are written like a byte token, or that have one of our marks.
    misread = [r"[\x00-\x7f]", "<0x..>", "(?s:.*[\ufdd0-\ufdd4].*)"]
    misread += [f"(?s:.*){escape(suffix)}"] if suffix else []
    misread += ["[!-ń]*[¡-ń][!-ń]*"] if vocabulary.needs_byte_backend else []  # GPT-2's letters
    has_target = definition.target_post_processor is not None
    templates = [definition.post_processor, definition.target_post_processor] if has_target else []
    return {
        "refused": sorted(set(_refused(tokenizer, plan))),
        "fixed": _fixed_settings(tokenizer, settings),
        "space": plan.space,
        "suffix": suffix,
        "names": {
            str(i): definition.tokens[i]
            for i, guess in enumerate(guesses)
            if guess != definition.tokens[i]
        },
        "byte": "<0x[89A-Fa-f][0-9A-Fa-f]>(\ufdd0|$)"
        if BYTE_FALLBACK in definition.decoder
        else "(?!)",
        "misread": "|".join(misread),
        "templates": [stock_tokenizer(post_processor=steps or []).to_str() for steps in templates],
    }


def _fixed_settings(tokenizer: Any, settings: dict[str, Any]) -> dict[str, Any]:
    """Those for which a new value would change the pipeline, which only the package can do."""
    edges = [role for role in ("bos_token", "eos_token") if getattr(tokenizer, f"add_{role}")]
    names = *FLAGS, "unk_token", *edges, *settings.get("language_tokens", ())
    fixed = {name: getattr(tokenizer, name) for name in names}
    return settings.get("source_settings", {}) | settings.get(NAMED_ROLES, {}) | fixed


def _refused(tokenizer: Any, plan: BackendPlan) -> Iterator[str]:
    """What the stock backend gets wrong. Of an `Encoding`, these are parts of attributes' names."""
    definition, kind = plan.definition, plan.definition.vocabulary.words.kind
    added = definition.added.values()
    if kind not in ("prefix", "whole") or definition.source_words != definition.pre_tokenizer:
        yield "word"  # the backend takes each token for a word

    # The stock model finds a token by its name, even where matching should not give it.
    unmarked = [plan.names[i] for i in plan.stand_ins if plan.names[i][0] != NAME_MARK]
    if any(kind != "none" or is_byte_token(name) for name in unmarked):
        yield "loading"
    words = stock_component("pre_tokenizer", definition.pre_tokenizer)
    for token in (definition.added[i] for i in definition.unmatchable & definition.added.keys()):
        is_one_word = not words or len(words.pre_tokenize_str(token.content)) == 1
        is_character = len(token.content) == 1 and not definition.vocabulary.needs_byte_backend
        is_found = is_character or (is_one_word and kind in ("prefix", "suffix"))
        if is_found and (token.single_word or token.special):
            yield "loading" if token.single_word else "split_special_tokens"

    # Unknown text that spells such a name has its last character dropped, and so a short offset.
    always_cut = {token.content for token in added if token.special and not token.single_word}
    for name in plan.guarded_names:
        yield from ["split_special_tokens"] if name in always_cut else ["offset", "char"]

    # A prefix in the normalizer also goes before each added token that is normalized.
    if tokenizer.engine.template.trimming and any(map(adds_prefix, definition.normalizer)):
        yield from ["adding", *["offset", "char"] * any(token.normalized for token in added)]
    if definition.doubles_first_space:
        yield "adding"
