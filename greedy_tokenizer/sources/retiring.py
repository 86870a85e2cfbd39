"""Finds the fewest tokens to retire from matching, so that some texts get the source's ids.

    the source      ass|istant
    greedy          assis|tan|t    `assis` starts where `ass` does, and is longer: retire it
    greedy again    ass|istant

Nothing else leads to `ass`, so each token that is found like this has to go.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple
from warnings import warn

from ..backend.plan import BackendPlan
from ..definition.definition import Definition
from ..definition.spelling import is_byte_token
from ..matching.lexicon import lexicon_of
from .chat_samples import chat_samples

SourceIds = Callable[[str], list[int]]
_MAX_NAMED = 10


class Mismatch(NamedTuple):
    """The tokens that start at one place in a text. None: no token of that side starts there."""

    theirs: int | None
    ours: int | None


def retired_for_chat(tokenizer: Any, source_ids: SourceIds | None) -> frozenset[int]:
    """The ids to retire for a mock's chat templates. Warns if that is not enough."""
    definition = tokenizer.engine.definition
    try:
        if source_ids is None:
            raise ValueError("a vocabulary alone does not tell them. Mock the whole tokenizer.")
        samples = chat_samples(tokenizer.chat_template, tokenizer.special_tokens_map)
        retired, left = tokens_to_retire(definition, source_ids, samples)
    except Exception as error:  # a template that is of no use must not keep anyone from mocking
        warn(f"The chat template may not get the source's ids: {error}", stacklevel=4)
        return frozenset()
    if left:
        ids = dict.fromkeys(theirs for theirs, _ in left if theirs is not None) or [left[0].ours]
        names = ", ".join(repr(definition.tokens[token_id]) for token_id in islice(ids, 5))
        warn(
            f"The chat template does not get the source's ids at {names} in some places, and "
            "retiring tokens cannot mend that. It comes closest with keep_word_boundaries=True "
            "and the source's own prefix space.",
            stacklevel=4,
        )
    return retired


def tokens_to_retire(
    definition: Definition, source_ids: SourceIds, texts: list[str]
) -> tuple[frozenset[int], list[Mismatch]]:
    """The ids to retire, and where the texts differ from the source's even then."""
    texts = _without_new_tokens(texts, definition, source_ids)
    trial = RetiringTrial(definition, {text: source_ids(text) for text in texts})
    retired: list[int] = []
    left = trial.mismatches(retired)
    while in_the_way := trial.in_the_way(left).difference(retired):
        retired += sorted(in_the_way)
        left = trial.mismatches(retired)
    # The source may use a token in only some places. Then retire it only if fewer places differ.
    for token_id in retired[::-1] if left else ():
        others = [other for other in retired if other != token_id]
        if len(with_it := trial.mismatches(others)) <= len(left):
            retired, left = others, with_it
    return frozenset(retired), left


def matched_bytes(definition: Definition) -> list[bytes]:
    """The normalized text that each id stands for. An unknown token stands for none."""
    affix = definition.vocabulary.words.affix.encode()
    texts = [data.replace(affix, b"") for data in definition.token_bytes]
    if definition.unknown_id is not None:
        texts[definition.unknown_id] = b""
    return texts


def _without_new_tokens(
    texts: list[str], definition: Definition, source_ids: SourceIds
) -> list[str]:
    """The texts, cut at the added tokens that the source would read as plain text."""
    added = definition.added_ids

    def is_known(name: str) -> bool:
        return added[name] in source_ids(name)

    new = [name for name in added if any(name in text for text in texts) and not is_known(name)]
    if not new:
        return texts
    # Text after an added token may get no prefix space, so each part follows one of the source's.
    plain = (token.content for token in definition.added.values() if not token.minds_neighbours)
    stand_in = next(filter(is_known, plain), "")
    pattern = "|".join(map(re.escape, sorted(new, key=len, reverse=True)))
    cut = (re.split(pattern, text) for text in texts)
    return [stand_in * bool(n) + part for parts in cut for n, part in enumerate(parts) if part]


class RetiringTrial:
    """Matches with only the tokens that the texts hold, so that a try takes milliseconds."""

    def __init__(self, definition: Definition, wanted: dict[str, list[int]]) -> None:
        self._definition, self._bytes = definition, matched_bytes(definition)
        self._wanted = {text: self._by_place(ids) for text, ids in wanted.items()}
        vocabulary = definition.vocabulary
        whole = b"".join(self._bytes[token_id] for ids in wanted.values() for token_id in ids)
        starts = {whole[at : at + size] for at in range(len(whole)) for size in (2, 3)}
        self._ids = [
            token_id
            for token_id, data in enumerate(self._bytes)
            if len(data) == 1
            or token_id == definition.unknown_id
            or (data[:3] in starts and data in whole)
        ]
        self._small_ids = small = {token_id: n for n, token_id in enumerate(self._ids)}
        tokens = tuple(vocabulary.tokens[i] for i in self._ids if i < len(vocabulary.tokens))
        self._small = Definition(
            replace(vocabulary, tokens=tokens),
            {small[i]: token for i, token in definition.added.items() if i in small},
            None if definition.unknown_id is None else small[definition.unknown_id],
            definition.normalizer,
            definition.pre_tokenizer,
            retired=frozenset(small[i] for i in definition.retired if i in small),
            drops_unknown=definition.drops_unknown,
        )

    def mismatches(self, retired: Iterable[int]) -> list[Mismatch]:
        hidden = self._small.retired | {self._small_ids[token_id] for token_id in retired}
        backend = BackendPlan(replace(self._small, retired=hidden)).build()
        found = []
        for text, theirs in self._wanted.items():
            ours = self._by_place([self._ids[n] for n in backend.encode(text).ids])
            places = sorted(theirs.keys() | ours.keys(), reverse=True)
            found += [Mismatch(theirs.get(place), ours.get(place)) for place in places]
        return [pair for pair in found if pair.theirs != pair.ours]

    def in_the_way(self, mismatches: list[Mismatch]) -> set[int]:
        """Our tokens that hide one of the source's, and that no text needs."""
        return {
            ours
            for theirs, ours in mismatches
            if theirs is not None
            and ours is not None
            and ours not in self._definition.added
            and self._bytes[ours].startswith(self._bytes[theirs])
            and (self._bytes[ours] == self._bytes[theirs] or self._can_spell_out(ours))
        }

    def _by_place(self, ids: list[int]) -> dict[int, int]:
        """Each id by its distance from the end, as the two sides may differ in a prefix space."""
        tokens, place = {}, 0
        for token_id in reversed(ids):
            if size := len(self._bytes[token_id]):
                place += size
                tokens[place] = token_id
        return tokens

    def _can_spell_out(self, token_id: int) -> bool:
        """Whether each of its letters is a token too."""
        definition = self._definition
        token, (kind, affix, _) = definition.tokens[token_id], definition.vocabulary.words
        letters = list(token.replace(affix, ""))
        if kind == "suffix" and token.endswith(affix):
            letters[-1] += affix
        elif kind == "prefix":
            first = not token.startswith(affix)
            letters[first:] = [affix + letter for letter in letters[first:]]
        ids = [definition.vocabulary.ids.get(letter) for letter in letters]
        has_letters = not any(i in (None, token_id) or i in definition.unmatchable for i in ids)
        return has_letters or lexicon_of(self._small).covers_all_text


def named_retired_tokens(tokenizer: Any, quote: Callable[[str], str] = repr) -> str:
    """Such as `'assis' (id 17406)`. Empty if there are none."""
    definition = tokenizer.engine.definition
    # A source's own unused byte tokens come first by id, and say least.
    ids = sorted(definition.retired, key=lambda i: (is_byte_token(definition.tokens[i]), i))
    names = ", ".join(f"{quote(definition.tokens[i])} (id {i})" for i in ids[:_MAX_NAMED])
    return f"{names} and {len(ids) - _MAX_NAMED:,} more" if len(ids) > _MAX_NAMED else names
