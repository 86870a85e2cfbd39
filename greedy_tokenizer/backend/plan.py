"""Writes a definition as a stock `tokenizers.Tokenizer` that is itself exactly greedy.

A `Split` on the whole vocabulary, written as one regex, cuts the text into tokens, and the model
only looks each piece up. What the regex skips is a run of unknown text.
"""

import json
import re
from itertools import takewhile
from typing import Any

from tokenizers import Tokenizer

from ..definition.components import (
    SECTIONS,
    Document,
    Sections,
    Step,
    byte_level,
    component_of,
    metaspace,
    parts_of,
    replace_regex,
    stock_component,
    stock_tokenizer,
)
from ..definition.definition import Added
from ..definition.spelling import (
    NAME_MARK,
    SPACE_LETTER,
    byte_token,
    from_byte_level,
    to_byte_level,
)
from ..matching.trie_regex import any_of, escape, longest_of
from ..support.lazy import cached_property
from .model import IN_WORD, SPACE_MARK, SPARE, WORD_END, BackendModel
from .renaming import OURS, first_token_is, letter_steps, marking_steps, our_split

# What `tokenizers` does when there is no decoder at all.
_JOIN_WITH_SPACES: Step = {"type": "WordPiece", "prefix": SPARE, "cleanup": False}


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
            only_matches = (
                {"behavior": "Removed", "invert": True} if self.definition.drops_unknown else {}
            )
            steps = [our_split(self._notes + self._token_regex) | only_matches]
        else:
            steps = self._suffix_steps() if kind == "suffix" else []
        return steps + self._guard_steps() + self._renaming_steps()

    @cached_property
    def _notes(self) -> str:
        """Regex comments that list some ids, so that `tokenizer.json` opens without its config."""
        definition, tokens = self.definition, self.definition.vocabulary.tokens
        as_text = [
            i
            for i, t in definition.added.items()
            if i < len(tokens) and tokens[i] not in ("", t.content)
        ]
        notes = {"retired": definition.retired, "text": as_text}
        return "".join(
            f"(?#{name} {' '.join(map(str, sorted(ids)))})" for name, ids in notes.items() if ids
        )

    def _suffix_steps(self) -> list[Step]:
        """Split words into tokens, and turn the last of each into its name, as `low` for `low</w>`.

        No pre-tokenizer can append to a piece, so that name has `WORD_END` before the token.
        """
        inner = self._token_regex
        last = longest_of(p[1:] for p in self._pieces.values() if p[0] == WORD_END)
        not_last = rf"(?!{last}\z)(?:{inner}|[\s\S])(?!\z)"
        return [
            metaspace(IN_WORD),
            our_split(rf"\A{IN_WORD}(?>{not_last})*"),
            metaspace(WORD_END),
            our_split(WORD_END + IN_WORD, "Removed"),
            our_split(rf"\A{WORD_END}[\s\S]+|{inner}"),
        ]

    @cached_property
    def _looks_up_unknown_text(self) -> bool:
        has_none = self.lexicon.covers_all_text or self.definition.drops_unknown
        return not has_none and self.lexicon.words.kind in ("none", "whole")

    @cached_property
    def guarded_names(self) -> list[str]:
        """Names, such as special tokens', that the model could take a piece of unknown text for."""
        if not self._looks_up_unknown_text:
            return []
        matchable = set(self._pieces.values()) - {byte_token(b) for b in self._fallback_bytes}
        letters = matchable | {chr(byte) for byte in self._fallback_bytes}
        return [
            name
            for name in sorted(self.model["vocab"].keys() - matchable - {self.model["unk_token"]})
            if {SPARE, NAME_MARK}.isdisjoint(name)
            and name.replace(self.space, " ") not in matchable
            and (self.lexicon.words.kind == "whole" or letters.isdisjoint(name))
        ]

    def _guard_steps(self) -> list[Step]:
        """Keep the model from taking unknown text that spells `<s>` for that token.

        No stock step can rewrite a piece, so this drops the piece's end, and the rest is unknown.
        """
        vocab, guards = self.model["vocab"], []
        if self._looks_up_unknown_text and any(SPARE in name for name in vocab):
            guards.append(rf"(?<={SPARE})\d+\z")
        for name in self.guarded_names:
            if kept := next((n for n in range(len(name) - 1, 0, -1) if name[:n] not in vocab), 0):
                guards.append(rf"(?<=\A{escape(name[:kept])}){escape(name[kept:])}\z")
        return [our_split(self._notes + "|".join(guards), "Removed")] if guards else []

    def _renaming_steps(self) -> list[Step]:
        pieces, names = self._pieces, self.names
        steps = [metaspace(self.space, "never")] if self.space != " " else []
        if marked := sorted(names[i][1:] for i in self._marked if i in pieces):
            pattern = rf"{longest_of(marked)}\z"
            if self.lexicon.words.kind == "prefix":
                pattern = "|".join(first_token_is(piece, pieces.values()) for piece in marked)
            steps += marking_steps(pattern)
        if self.definition.vocabulary.needs_byte_backend:
            added = (i for i in self.definition.added if i in pieces and pieces[i] != names[i])
            # A space comes last, because the steps for the others would replace it.
            for token_id in sorted(added, key=lambda i: (names[i] == " ", i)):
                steps += letter_steps(pieces[token_id], names[token_id])
        return steps

    @cached_property
    def decoder_steps(self) -> list[Step]:
        """Turn names back into what the definition's decoder expects."""
        definition, steps = self.definition, self._added_token_steps()
        if self._marked:
            steps.append(replace_regex(rf"{OURS}\A{NAME_MARK}", ""))
        if self.space != " ":
            steps.append(replace_regex(OURS + self.space, " "))
        if any(SPARE in name for name in self.names):
            steps.append(replace_regex(rf"{OURS}{SPARE}\d+\z", ""))
        if self.lexicon.words.kind == "suffix":
            affix = self.lexicon.words.affix
            steps.append(replace_regex(rf"{OURS}\A{WORD_END}[\s\S]*\K\z", affix))
            steps.append(replace_regex(rf"{OURS}\A{WORD_END}", ""))
        return steps + (definition.decoder or [_JOIN_WITH_SPACES]) if steps else definition.decoder

    def _added_token_steps(self) -> list[Step]:
        """Decoder steps for added tokens.

        tokenizers 0.22 gives the decoder such a token's content, and 0.23 its normalized text.
        """
        definition, texts = self.definition, self.definition.added_texts
        contents = {definition.added[token_id].content: text for token_id, text in texts.items()}
        if not any(step["type"] == "ByteLevel" for step in definition.decoder):
            spaced = {c for c, text in contents.items() if len(text) > len(c) and text[0] in " ▁"}
            pattern = rf"{OURS}\A(?={longest_of(spaced - set(texts.values()))}\z)"
            return [replace_regex(pattern, " ")] if spaced else []
        # The ByteLevel decoder would read the `ñ` of an added `señor` as one byte. Long ones come
        # first, so that no step's result is taken for another token.
        misread = {t for t in (*contents, *texts.values()) if from_byte_level(t) != t.encode()}
        return [
            replace_regex(rf"{OURS}\A{escape(text)}\z", to_byte_level(text.encode()))
            for text in sorted(misread, key=lambda text: (-len(text.encode()), text))
        ]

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
        stand_ins = {i: Added(self.names[i], special=False) for i in self.stand_ins}
        added = sorted((self.definition.added | stand_ins).items())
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
        if not all(self._suits_byte_normalizer(i, t) for i, t in definition.added.items()):
            return {}
        prefix = [metaspace(SPACE_LETTER)] if steps[0]["add_prefix_space"] else []
        return {
            "normalizer": [*definition.normalizer, {"type": "ByteLevel"}],
            "pre_tokenizer": prefix + self.matching_steps,
        }

    def _suits_byte_normalizer(self, token_id: int, token: Added) -> bool:
        """Whether an added token works the same when bytes are mapped before it is cut out."""
        if not token.normalized:
            return True
        # tokenizers 0.23 decodes such a token, and tells whether it is special, by its spelling.
        definition, spelling = self.definition, to_byte_level(token.content.encode())
        is_plain_text = token_id in definition.added_texts and not token.special
        decodes = spelling == token.content or (
            is_plain_text and spelling not in definition.added_ids
        )
        return decodes and not token.minds_neighbours

    def build(self) -> Tokenizer:
        return Tokenizer.from_str(json.dumps(self.document()))

    def update(self, backend: Tokenizer, old: "BackendPlan") -> None:
        """Edit a backend that was built from `old`. In place, because users may be holding it."""
        definition = self.definition
        changed = [
            t for i, t in sorted(definition.added.items()) if old.definition.added.get(i) != t
        ]
        if self.model != old.model:
            backend.model = stock_tokenizer(self.model).model  # first: it decides the tokens' ids
        backend.add_tokens([token.as_stock() for token in changed])
        sections, old_sections = self.sections(), old.sections()
        for section in SECTIONS:
            if sections[section] != old_sections[section]:
                new = stock_component(section, sections[section])
                setattr(backend, section, _keeping_parts(getattr(backend, section), new))


def _keeping_parts(old: Any, new: Any) -> Any:
    """`new`, but reusing each step of `old` that is equal, as users may be holding that too."""
    held = {part.__getstate__(): part for part in parts_of(old)}
    parts = [held.pop(part.__getstate__(), part) for part in parts_of(new)]
    return parts[0] if parts_of(new) == [new] else type(new)(parts)


def is_ours(step: Step) -> bool:
    is_mark = step.get("replacement") in (IN_WORD, WORD_END, NAME_MARK, SPACE_MARK)
    return is_mark or step == _JOIN_WITH_SPACES or _pattern_of(step).startswith(OURS)


def noted_ids(name: str, matching: list[Step]) -> list[int]:
    """The ids in one of the regex comments that `BackendPlan._notes` writes."""
    comments = rf"(?:\(\?#[\w ]+\))*?\(\?#{name} ([\d ]+)\)"
    note = re.match(comments, _pattern_of(matching[0]))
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
