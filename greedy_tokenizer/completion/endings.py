"""Lists the ways in which greedy matching can write the open end of a prompt.

With the tokens ` Fr`, `an`, `and`, `ance` and ` France`, a text that starts with ` Fran` has
one of these *paths*:

    ` Fr` `an`        ` Fr` `and`        ` France`

but never ` Fr` `ance`, as ` France` is longer. They are found by trying: each token that can reach
past the prompt's end supplies a continuation, and the prompt is encoded with it. So word boundaries
need no rule of their own, though the next word takes the last space of an indentation.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple
from weakref import WeakKeyDictionary

from ..calls.known_text import Beginnings, shared_length
from ..calls.prefix import encode_prefix
from ..definition.definition import Definition
from ..encoding.engine import Engine

Path = tuple[int, ...]

# Behind a step that it cannot read, `encode_prefix` holds all text back. Few tokens really change.
_MAX_OPEN_TOKENS = 16
# One of these completes any character that a token ends inside, and mostly to a rare one.
_TAILS = [byte * count for count in range(4) for byte in (b"\xbf", b"\x80")][1:]


class Ending(NamedTuple):
    ids: list[int]  # what every path starts with, and so the model's input
    open_bytes: int  # how much of the prompt the paths still have to write
    choices: dict[Path, list[int]]  # by the start of a path: the tokens that may come next


class Pieces:
    """The text of each id, with real spaces where SentencePiece has `▁`."""

    def __init__(self, definition: Definition) -> None:
        self.by_id = definition.bytes_with_real_spaces()
        self.special = {i for i, token in definition.added.items() if token.special}
        self.beginnings = Beginnings(p for i, p in enumerate(self.by_id) if i not in self.special)

    def joined(self, ids: Path) -> bytes:
        return b"".join(self.by_id[token_id] for token_id in ids)


_pieces: WeakKeyDictionary[Definition, Pieces] = WeakKeyDictionary()


def pieces_of(definition: Definition) -> Pieces:
    if definition not in _pieces:
        _pieces[definition] = Pieces(definition)
    return _pieces[definition]


def ending_of(engine: Engine, prompt: str, add_special_tokens: bool, split: bool) -> Ending:
    """`split` is `split_special_tokens`."""
    pieces = pieces_of(engine.definition)
    final = len(encode_prefix(engine, prompt, False, split)[0])
    whole = engine.encode([prompt], split).ids.tolist()
    final = max(final, len(whole) - _MAX_OPEN_TOKENS)
    own_path = tuple(whole[final:])
    wanted = pieces.joined(own_path)

    # Encoding all of a long prompt with each continuation would be slow, and its end will do.
    size, last = 4, slice(-len(own_path) - 1, None)
    while (own := engine.encode([prompt[-size:]], split).ids.tolist())[last] != whole[last]:
        size += size // 2
    tail, lead = prompt[-size:], own[: len(own) - len(own_path)]

    paths: set[Path] = set()
    last_char = pieces.joined(whole[-4:]).decode(errors="ignore")[-1:]
    if prompt[-1:].isspace() and not last_char.isspace():
        # T5's kind of pipeline drops white space at the end, and puts a space before each word.
        paths = set(_paths(engine, tail, lead, wanted + b" ", split))
        wanted += b" " * bool(paths)
    paths = paths or {own_path, *_paths(engine, tail, lead, wanted, split)}

    # What the first and the last in sorted order start with, all start with.
    shared = own_path[: shared_length(min(own_path, *paths), max(own_path, *paths))]
    choices: dict[Path, set[int]] = {}
    for path in paths:
        for at in range(len(shared), len(path)):
            choices.setdefault(path[len(shared) : at], set()).add(path[at])
    opening = engine.template.before if add_special_tokens else []
    return Ending(
        [*opening, *whole[:final], *shared],
        len(wanted) - len(pieces.joined(shared)),
        {start: sorted(ids) for start, ids in choices.items()},
    )


def _paths(
    engine: Engine, tail: str, lead: list[int], wanted: bytes, split: bool
) -> Iterator[Path]:
    """The ids after `lead` that write `wanted`, for each way in which `tail` can go on."""
    if not wanted:
        return
    pieces = pieces_of(engine.definition)
    starts = range(len(wanted))
    endings = {end for start in starts for end in pieces.beginnings.endings_of(wanted[start:])}
    texts = [tail + text for text in map(_as_text, endings) if text]
    encoded = engine.encode([tail, *texts], split)
    ids, by_id = encoded.ids.tolist(), pieces.by_id
    for start, stop in pairwise(encoded.starts.tolist()):
        first, written = start + len(lead), b""
        if ids[start:first] != lead:
            continue
        for at in range(first, stop):
            written += by_id[ids[at]]
            if len(written) >= len(wanted):
                # A prompt that ends in `<` is not the start of `<eos>`, as no answer would show it.
                if written.startswith(wanted) and ids[at] not in pieces.special:
                    yield tuple(ids[first : at + 1])
                break


def _as_text(data: bytes) -> str:
    """Empty if no text starts with these bytes."""
    for tail in _TAILS:
        try:
            return (data + tail).decode()
        except UnicodeDecodeError:
            continue
    return ""
