"""Writes a definition as a stock `tokenizers.Tokenizer` that is itself exactly greedy.

A `Split` on the whole vocabulary, written as one regex, cuts the text into tokens, and the model
only looks each piece up. What the regex skips is a run of unknown text.
"""

import hashlib
import json
import re
from functools import cached_property
from itertools import takewhile

from tokenizers import AddedToken, Tokenizer

from ..matching.trie_regex import any_of, escape, longest_of
from ..spec.components import (
    SECTIONS,
    Document,
    Sections,
    Step,
    byte_level,
    component_of,
    metaspace,
    replace_regex,
    split,
    stock_component,
    stock_tokenizer,
)
from ..spec.spelling import SPACE_LETTER, byte_token, from_byte_level, to_byte_level
from .model import IN_WORD, SPARE, WORD_END, BackendModel

OURS = "(?#greedy)"  # a regex comment that tells our steps from the user's


class BackendPlan(BackendModel):
    @cached_property
    def _token_regex(self) -> str:
        falls_back = {byte_token(byte) for byte in self._fallback_bytes}
        if "regex" not in self.lexicon.derived:
            pieces = (piece for piece in self._pieces.values() if piece not in falls_back)
            self.lexicon.derived["regex"] = longest_of(p for p in pieces if p[0] != WORD_END)
        alternatives = [self.lexicon.derived["regex"]]
        if in_ascii := [chr(byte) for byte in self._fallback_bytes if byte < 0x80]:
            alternatives.append(any_of(in_ascii))
        if 0x80 in self._fallback_bytes:
            alternatives.append("[\x80-\U0010ffff]")
        return "|".join(alternatives)

    @cached_property
    def matching_steps(self) -> list[Step]:
        kind = self.lexicon.words.kind
        if kind == "none":
            steps = [_our_split(self._retired_note + self._token_regex)]
        else:
            steps = self._suffix_steps() if kind == "suffix" else []
        return steps + self._guard_steps()

    @cached_property
    def _retired_note(self) -> str:
        """A regex comment, so that a `tokenizer.json` on its own still tells which they are."""
        retired = sorted(self.definition.retired)
        return f"(?#retired {' '.join(map(str, retired))})" if retired else ""

    def _suffix_steps(self) -> list[Step]:
        """A pre-tokenizer can only prepend, so a word's last token is marked at its start."""
        inner = self._token_regex
        last = longest_of(p[1:] for p in self._pieces.values() if p[0] == WORD_END)
        not_last = rf"(?!{last}\z)(?:{inner}|[\s\S])(?!\z)"
        return [
            metaspace(IN_WORD),
            _our_split(rf"\A{IN_WORD}(?>{not_last})*"),
            metaspace(WORD_END),
            _our_split(WORD_END + IN_WORD, "Removed"),
            _our_split(rf"\A{WORD_END}[\s\S]+|{inner}"),
        ]

    @cached_property
    def guarded_names(self) -> list[str]:
        """Names, such as special tokens', that the model could take a piece of unknown text for."""
        if self.lexicon.covers_all_text or self.lexicon.words.kind in ("prefix", "suffix"):
            return []
        matchable = set(self._pieces.values()) - {byte_token(b) for b in self._fallback_bytes}
        letters = matchable | {chr(byte) for byte in self._fallback_bytes}
        return [
            name
            for name in sorted(self.model["vocab"].keys() - matchable - {self.model["unk_token"]})
            if SPARE not in name
            and (self.lexicon.words.kind == "whole" or letters.isdisjoint(name))
        ]

    def _guard_steps(self) -> list[Step]:
        """Drop the end of unknown text that spells a name: no stock step can alter it."""
        vocab, guards = self.model["vocab"], []
        if not self.lexicon.covers_all_text and self.lexicon.words.kind in ("none", "whole"):
            guards += [rf"(?<={SPARE})\d+\z"] if any(SPARE in name for name in vocab) else []
        for name in self.guarded_names:
            if kept := next((n for n in range(len(name) - 1, 0, -1) if name[:n] not in vocab), 0):
                guards.append(rf"(?<=\A{escape(name[:kept])}){escape(name[kept:])}\z")
        return [_our_split(self._retired_note + "|".join(guards), "Removed")] if guards else []

    @cached_property
    def decoder_steps(self) -> list[Step]:
        """Turn names back into what the definition's decoder expects."""
        definition, steps = self.definition, []
        if any(SPARE in name for name in self.names):
            steps.append(replace_regex(rf"{OURS}{SPARE}\d+\z", ""))
        if self.lexicon.words.kind == "suffix":
            affix = self.lexicon.words.affix
            steps.append(replace_regex(rf"{OURS}\A{WORD_END}[\s\S]*\K\z", affix))
            steps.append(replace_regex(rf"{OURS}\A{WORD_END}", ""))
        if definition.vocabulary.needs_byte_backend:
            # The ByteLevel decoder would read the `ñ` of an added `señor` as one byte.
            for token_id, token in sorted(definition.added.items()):
                data = token.content.encode()
                if from_byte_level(token.content) != data and token_id not in self._pieces:
                    pattern = rf"{OURS}\A{escape(token.content)}\z"
                    steps.append(replace_regex(pattern, to_byte_level(data)))
        return steps + definition.decoder if definition.decoder else []

    def sections(self) -> Sections:
        definition = self.definition
        return {
            "normalizer": definition.normalizer,
            "pre_tokenizer": definition.pre_tokenizer + self.matching_steps,
            "post_processor": definition.post_processor,
            "decoder": self.decoder_steps,
        }

    def document(self, *, portable: bool = False) -> Document:
        sections = self.sections() | (self._byte_mapping_as_normalizer() if portable else {})
        added = sorted(self.definition.added.items())
        return {
            "version": "1.0",
            "truncation": None,
            "padding": None,
            "added_tokens": [{"id": i, **token._asdict()} for i, token in added],
            **{section: component_of(section, steps) for section, steps in sections.items()},
            "model": self.model,
        }

    def _byte_mapping_as_normalizer(self) -> Sections:
        """tokenizers 1.0 refuses a `Split` after the ByteLevel pre-tokenizer.

        The normalizer of that name does the same work, but earlier: added tokens that look at
        their neighbours would see `Ġ` for a space, and word splitting would see no words.
        """
        definition, steps = self.definition, self.definition.pre_tokenizer
        if len(steps) != 1 or steps[0]["type"] != "ByteLevel" or steps[0].get("use_regex", True):
            return {}
        if any(token.normalized and token.minds_neighbours for token in definition.added.values()):
            return {}
        prefix = [metaspace(SPACE_LETTER)] if steps[0]["add_prefix_space"] else []
        return {
            "normalizer": [*definition.normalizer, {"type": "ByteLevel"}],
            "pre_tokenizer": prefix + self.matching_steps,
        }

    def build(self) -> Tokenizer:
        return Tokenizer.from_str(self.definition.foreign or json.dumps(self.document()))

    def update(self, backend: Tokenizer, old: "BackendPlan") -> None:
        """Edit in place a backend that was built from `old`: its users may be holding it."""
        definition = self.definition
        changed = [
            t for i, t in sorted(definition.added.items()) if old.definition.added.get(i) != t
        ]
        backend.add_tokens([AddedToken(**token._asdict()) for token in changed])
        if definition.foreign:
            backend.post_processor = stock_component("post_processor", definition.post_processor)
            return
        if self.model != old.model:
            backend.model = stock_tokenizer(self.model).model
        sections, old_sections = self.sections(), old.sections()
        for section in SECTIONS:
            if sections[section] != old_sections[section]:
                setattr(backend, section, stock_component(section, sections[section]))


def _our_split(pattern: str, behavior: str = "Isolated") -> Step:
    # `str()` of a step shows its first 100 bytes, and panics if that cuts a character in two.
    # With the digest there, it is safe, and enough to tell one pattern from another.
    digest = hashlib.sha512(pattern.encode()).hexdigest()[:100]
    return split(f"{OURS}(?#{digest}){pattern}", behavior)


def is_ours(step: Step) -> bool:
    marks_words = step.get("replacement") in (IN_WORD, WORD_END)
    return marks_words or _pattern_of(step).startswith(OURS)


def retired_in(matching: list[Step]) -> list[int]:
    note = re.match(rf"{re.escape(OURS)}\(\?#\w+\)\(\?#retired ([\d ]+)", _pattern_of(matching[0]))
    return list(map(int, note[1].split())) if note else []


def _pattern_of(step: Step) -> str:
    return step.get("pattern", {}).get("Regex", "")


def own_sections(sections: Sections) -> tuple[Sections, list[Step]]:
    """Undo `BackendPlan.document`: a definition's sections, and the steps from matching on."""
    normalizer, steps = sections["normalizer"], sections["pre_tokenizer"]
    before = list(takewhile(lambda step: not is_ours(step), steps))
    matching = steps[len(before) :]
    if normalizer[-1:] == [{"type": "ByteLevel"}] and before in ([], [metaspace(SPACE_LETTER)]):
        normalizer, before = normalizer[:-1], [byte_level(prefix_space=bool(before))]
    decoder = [step for step in sections["decoder"] if not is_ours(step)]
    own = {"normalizer": normalizer, "pre_tokenizer": before, "decoder": decoder}
    return sections | own, matching
