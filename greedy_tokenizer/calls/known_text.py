"""Finds how much of an unfinished text the steps before matching have settled.

More text can change what a step does to the end of a text, so each step takes its unsure end off:

    step                      text         known     because it may become
    added token `<eos>`       Hi <e        `Hi `     Hi <eos>
    NFC                       cafe         `caf`     café
    GPT-2's word pattern      we'l         `we`      we|'ll, and not we|'|l

The next step sees only what is left. A step that `steps` cannot read may look any distance ahead,
so there nothing after the last added token is known.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import AnyStr, Generic
from weakref import WeakKeyDictionary

import regex

from ..definition.components import Step, stock_component, stock_tokenizer
from ..definition.definition import Added, Definition
from ..preprocessing.char_table import IN_CONTEXT, is_context_free
from ..preprocessing.pipeline import Pipeline
from ..preprocessing.steps import SplitWords, Substitute, read_normalizer

Trim = Callable[[str], str]  # takes the unsure end off a text

# An end of a text in which one of the known word patterns may yet move a boundary. With `(?r)`, a
# pattern matches backwards from the end.
_UNSURE_WORDS = regex.compile(
    r"""(?rx)
      \s+                                      # the last space goes with the word after it
    | '\w?                                     # may become 'll
    | (?<=<\|) \w+ \|?                         # CLIP's pattern keeps <|endoftext|> whole
    | (?<=[\p{Lm}\p{Lo}\p{M}]) [\p{Lu}\p{Lt}]+ # o200k's has 好|A, but 好Ab
    | [\p{N}\p{C}]                             # DeepSeek's has 12, but 1|2a
    |
    """
)
# Marks, and the control characters that BERT deletes from between them before it sorts them.
_MARKS = regex.compile(r"(?rV1)[\p{M}\ufffd[\p{C}--[\t\n\r]]]*")
_GRAPHEME = regex.compile(r"\X")


class Beginnings(Generic[AnyStr]):
    """Tells which of some strings begin with a given one."""

    def __init__(self, strings: Iterable[AnyStr]) -> None:
        self._sorted: list[AnyStr] = sorted(strings)
        self.longest = max(map(len, self._sorted), default=0)

    def endings_of(self, beginning: AnyStr) -> Iterator[AnyStr]:
        """What each longer string that begins so goes on with."""
        at = bisect_right(self._sorted, beginning)
        while at < len(self._sorted) and self._sorted[at].startswith(beginning):
            yield self._sorted[at][len(beginning) :]
            at += 1


def shared_length(one: Sequence[object], other: Sequence[object]) -> int:
    """The length of their common start."""
    sizes = range(1, min(len(one), len(other)) + 1)
    return bisect_left(sizes, True, key=lambda size: one[:size] != other[:size])


def known_length(definition: Definition, text: str, split_special_tokens: bool) -> int:
    """The number of characters whose preparation for matching no further text can change."""
    if (steps := _steps.get(definition)) is None:
        steps = _steps[definition] = _Steps(definition)
    return steps.known_length(text, split_special_tokens)


class _Steps:
    def __init__(self, definition: Definition) -> None:
        pipeline = Pipeline(definition)
        early, late = ({text: t for text, (_, t) in each.items()} for each in pipeline.added_tokens)
        self._trim_added = _trim_for_added(early)
        self._normalizers = [
            (trim, stock_component("normalizer", [step]).normalize_str)
            for step in definition.normalizer
            if (trim := _trim_for_normalizer(step))
        ]
        self._is_known = pipeline.is_known and len(self._normalizers) == len(definition.normalizer)
        self._later_trims = [_trim_for_added(late)]
        for step in pipeline.pre_tokenizer:
            if isinstance(step, SplitWords):
                self._later_trims.append(_trim_for_splitter(step, definition))
        # By `split_special_tokens`: a tokenizer that only cuts out added tokens. Text gets id 0.
        model = {"type": "WordLevel", "vocab": {"": 0}, "unk_token": ""}
        self._cutters = {split: stock_tokenizer(model) for split in (False, True)}
        for split, cutter in self._cutters.items():
            cutter.add_tokens([token.as_stock() for token in early.values()])
            cutter.encode_special_tokens = split

    def known_length(self, text: str, split_special_tokens: bool) -> int:
        text, start = self._trim_added(text), 0
        if self._normalizers or not self._is_known:
            # Normalizers start afresh after each added token.
            pieces = self._cutters[bool(split_special_tokens)].encode(text)
            start = pieces.offsets[-1][0] if pieces.ids[-1:] == [0] else len(text)
        if not self._is_known:
            return start

        known = piece = text[start:]
        for trim, normalize in self._normalizers:
            trimmed, normalized = trim(known), normalize(known)
            # What was trimmed may have merged with the text before it, as `ㄱㅏ` does into `가`.
            shorter = normalized if trimmed == known else normalize(trimmed)
            known = normalized[: shared_length(normalized, shorter)]
        for trim in self._later_trims:
            known = trim(known)
        if not self._normalizers:
            return len(known)
        # Back from normalized characters to the text's own, in steps that grow.
        cut = 0
        while not known.startswith(self._normalized(piece[: max(len(piece) - cut, 0)])):
            cut += 1 + cut // 2
        return start + max(len(piece) - cut, 0)

    def _normalized(self, text: str) -> str:
        for _, normalize in self._normalizers:
            text = normalize(text)
        return text


_steps: WeakKeyDictionary[Definition, _Steps] = WeakKeyDictionary()


def _trim_for_added(tokens: dict[str, Added]) -> Trim:
    # A `single_word` token is unsure until the character after it has come.
    literals = Beginnings(text + " " * token.single_word for text, token in tokens.items())
    takes_spaces = any(token.lstrip for token in tokens.values())
    return lambda text: text[: _known_of_literals(literals, text, takes_spaces)]


def _trim_for_normalizer(step: Step) -> Trim | None:
    """None if the step may look any distance ahead."""
    if step["type"] in IN_CONTEXT and not is_context_free(step):
        return _without_last_grapheme
    read = read_normalizer(step, [])
    if not read or not isinstance(read[0], Substitute):
        return str  # the step goes character by character, or adds a prefix
    if isinstance(search := read[0].search, tuple):
        literals = Beginnings(search)
        return lambda text: text[: _known_of_literals(literals, text)]
    replaces_only_white_space = not regex.search(search, "a1好.")
    return str.rstrip if replaces_only_white_space else None


def _trim_for_splitter(step: SplitWords, definition: Definition) -> Trim:
    if isinstance(step.search, str):
        return lambda text: text[: _UNSURE_WORDS.match(text).start()]
    # An earlier `Metaspace` may respell spaces, and may itself put one before a word.
    spaces = {ord(each.get("replacement", " ")): " " for each in definition.pre_tokenizer}
    spaced = [literal.translate(spaces) for literal in step.search]
    literals = Beginnings([*spaced, *(literal.lstrip(" ") for literal in spaced)])
    return lambda text: text[: _known_of_literals(literals, text.translate(spaces))]


def _known_of_literals(literals: Beginnings[str], text: str, takes_spaces: bool = False) -> int:
    """The length of the longest start of `text` that does not end inside one of the literals."""
    stop = len(text)
    while True:
        while takes_spaces and text[stop - 1 : stop].isspace():
            stop -= 1
        starts = range(max(stop - literals.longest, 0), stop)
        start = next((at for at in starts if any(literals.endings_of(text[at:stop]))), None)
        if start is None:
            return stop
        stop = start


def _without_last_grapheme(text: str) -> str:
    text = text[: _MARKS.match(text).start()]
    last_word = text[max(text.rfind(" ", 0, -2), 0) :]  # graphemes can only be found forwards
    return text[: -len(_GRAPHEME.findall(last_word)[-1])] if text else text
