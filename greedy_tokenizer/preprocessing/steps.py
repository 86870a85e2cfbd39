"""A normalizer and a pre-tokenizer, read as four kinds of step that the kernel can run.

T5's `Precompiled`, `WhitespaceSplit` and `Metaspace` become:

    Respell([Precompiled])    SplitWords(r"\\S+", drops=True)    Prefix("▁")

Each reader gives None for a step that it does not know. `ComponentWriter` runs such a pipeline.
"""

from collections.abc import Callable
from typing import NamedTuple

from ..definition.components import Step, doubled_first_char, replace_text
from ..definition.whole_tokens import literals_in
from ..matching.trie_regex import escape
from .char_classes import BERT_LETTER, BERT_SIGN, NOT_WORD, NUMERIC, WORD_CHAR
from .char_table import IN_CONTEXT, is_context_free
from .patterns import GPT2_WORDS, KNOWN_PATTERNS

Search = str | tuple[str, ...]  # a known pattern, or literal strings of which the longest wins


class Respell(NamedTuple):
    """Normalizers that go character by character, and so can be run as one table."""

    steps: list[Step]


class Substitute(NamedTuple):
    search: Search
    content: str


class Prefix(NamedTuple):
    """Goes before each piece of text, depending on whether that already starts with it."""

    text: bytes
    if_missing: bool = True
    if_present: bool = False
    first_only: bool = False  # not after an added token, nor before later words

    def add_to(self, data: bytes) -> bytes:
        text, if_missing, if_present, _ = self
        is_wanted = if_present if data[: len(text)] == text else if_missing
        return text + data if data and is_wanted else data


class SplitWords(NamedTuple):
    """Each match is a word. So is the text between two matches, or with `drops` it is deleted."""

    search: Search
    drops: bool = False


TextStep = Respell | Substitute | Prefix | SplitWords

_SPLITTERS = {
    "BertPreTokenizer": SplitWords(f"{BERT_LETTER}+|{BERT_SIGN}", drops=True),
    "Whitespace": SplitWords(f"{WORD_CHAR}+|{NOT_WORD}+", drops=True),
    "WhitespaceSplit": SplitWords(r"\S+", drops=True),
}
_WITHOUT_SPACES = tuple(_SPLITTERS.values())


def read_normalizer(step: Step, earlier: list[TextStep]) -> list[TextStep] | None:
    kind, literal = step["type"], step.get("pattern", {}).get("String", "")
    if is_context_free(step) or len(literal) == 1:
        if earlier and isinstance(earlier[-1], Respell):
            return [*earlier[:-1], Respell([*earlier[-1].steps, step])]
        return [*earlier, Respell([step])]
    if kind in IN_CONTEXT:
        return [*earlier, Respell([step])]
    if kind == "Prepend":
        return [*earlier, Prefix(step["prepend"].encode(), if_present=True)]
    if kind == "Strip":
        sides = [r"\A\s+"] * step["strip_left"] + [r"\s+\z"] * step["strip_right"]
        return [*earlier, Substitute("|".join(sides), "")] if sides else earlier
    if doubled := doubled_first_char(step):
        return [*earlier, Prefix(doubled.encode(), if_missing=False, if_present=True)]
    search = _search_of(step)
    return [*earlier, Substitute(search, step["content"])] if search else None


def read_pre_tokenizer(step: Step, earlier: list[TextStep]) -> list[TextStep] | None:
    """Without the mapping to GPT-2's alphabet: matchers work on the bytes themselves."""
    kind, manner = step["type"], (step.get("behavior"), step.get("invert"))
    if kind in _SPLITTERS:
        return [*earlier, _SPLITTERS[kind]]
    if kind == "Metaspace":
        return [*earlier, *_metaspace_steps(step, earlier)]
    if kind == "ByteLevel":
        splitter = [SplitWords(GPT2_WORDS)] * step.get("use_regex", True)
        return [*earlier, *[Prefix(b" ")] * step["add_prefix_space"], *splitter]
    if kind == "Digits":
        return [*earlier, SplitWords(NUMERIC if step["individual_digits"] else f"{NUMERIC}+")]
    if kind == "Punctuation" and manner[0] == "Isolated":
        return [*earlier, SplitWords(BERT_SIGN)]
    search = _search_of(step)
    if search and manner[0] == "Isolated":
        return [*earlier, SplitWords(search)]
    if isinstance(search, str) and manner == ("Removed", True):
        return [*earlier, SplitWords(search, drops=True)]
    return None


def _search_of(step: Step) -> Search | None:
    pattern = step.get("pattern", {})
    if pattern.get("Regex") in KNOWN_PATTERNS:
        return str(pattern["Regex"])
    literals = [pattern["String"]] if pattern.get("String") else literals_in(step)
    is_longest_first = literals and literals == sorted(literals, key=len, reverse=True)
    return tuple(literals) if literals and is_longest_first else None


def _metaspace_steps(step: Step, earlier: list[TextStep]) -> list[TextStep]:
    space, scheme = step["replacement"], step["prepend_scheme"]
    has_no_spaces = bool(earlier) and earlier[-1] in _WITHOUT_SPACES
    steps: list[TextStep] = []
    if space != " " and not has_no_spaces:
        steps.append(Respell([replace_text(" ", space)]))
    if scheme != "never":
        is_sure = has_no_spaces and space == " "  # which spares the kernel a look at each word
        steps.append(Prefix(space.encode(), if_present=is_sure, first_only=scheme == "first"))
    if step["split"] and not (has_no_spaces and space == " "):
        steps.append(SplitWords(f"[{escape(space)}][^{escape(space)}]*"))
    return steps


def read_steps(
    read: Callable[[Step, list[TextStep]], list[TextStep] | None], steps: list[Step]
) -> list[TextStep] | None:
    result: list[TextStep] = []
    for step in steps:
        if (longer := read(step, result)) is None:
            return None
        result = longer
    return result
