"""Encodes the start of a text: the ids that stay the same, whatever follows.

A token is *open* if the text from its start to the end is the beginning of a longer token. With
the tokens `of`, ` Fr`, `an`, `and` and ` France`:

    text       of Fran
    matched    of| Fr|an      ` Fran` may become ` France`, and `an` may become `and`
    result     [of], b" Fran"

Every token before the first open one is final. `known_text` first takes off the end of the text
that the steps before matching could still change.
"""

import codecs

from ..encoding.encoder import Encoder
from ..encoding.engine import Engine
from ..matching.lexicon import ADDED, BOUNDARY, END, QUIET_BOUNDARY, TAIL_BYTES, Lexicon
from .known_text import Beginnings, known_length, shared_length

_CLOSE = END + END  # follows the last text of a stream


def encode_prefix(
    engine: Engine, text: str, add_special_tokens: bool, split_special_tokens: bool
) -> tuple[list[int], bytes]:
    """The ids that begin every text that begins with `text`, and the end that they leave out."""
    if not isinstance(text, str):
        raise TypeError(f"text must be a string, not {type(text).__name__}")
    opening = list(engine.template.before) if add_special_tokens else []
    if (encoder := engine.encoder) is None:
        return opening, text.encode()

    stream = encoder.stream_of([text], split_special_tokens)
    data = bytes(stream.data)[: -len(_CLOSE)]
    known = len(data)
    if (length := known_length(engine.definition, text, split_special_tokens)) < len(text):
        shorter = bytes(encoder.stream_of([text[:length]], split_special_tokens).data)
        known = shared_length(data, shorter)
    stop = _start_of_open_tokens(encoder, data, known)
    ids = encoder.ids_of(stream._replace(data=data[:stop] + _CLOSE)).tolist()

    rest = data[stop:].translate(None, BOUNDARY + QUIET_BOUNDARY)
    if not (_keeps_bytes(engine) and text.encode().endswith(rest)):
        count, rest = _rest_by_offsets(engine, text, split_special_tokens, len(ids))
        del ids[count:]
    return opening + ids, rest


def _beginnings_of_tokens(lexicon: Lexicon) -> Beginnings[bytes]:
    if Beginnings not in lexicon.derived:
        lexicon.derived[Beginnings] = Beginnings(lexicon.keys)
    return lexicon.derived[Beginnings]


def _start_of_open_tokens(encoder: Encoder, data: bytes, known: int) -> int:
    """`data` is a matcher's input, of which only the first `known` bytes are certain."""
    if encoder.lexicon.words.kind != "none":
        # In WordPiece and its kin, one more letter can change the whole word, or make it unknown.
        return max(data.rfind(BOUNDARY, 0, known), data.rfind(ADDED, 0, known) + 1)
    while known < len(data) and data[known] in TAIL_BYTES:
        known -= 1
    tokens = _beginnings_of_tokens(encoder.lexicon)
    matched = encoder.matcher.match_one(data + _CLOSE)
    for start in range(max(known - tokens.longest, 0), known):
        if any(map(_can_follow_text, tokens.endings_of(data[start:known]))):
            # If matching from here gives the text's last tokens, then one of them starts here.
            last = encoder.matcher.match_one(data[start:] + _CLOSE)
            if matched[-len(last) :] == last:
                return start
    return known


def _can_follow_text(data: bytes) -> bool:
    """Whether it is UTF-8, of which the last character may be incomplete."""
    try:
        codecs.utf_8_decode(data, "strict", False)
    except UnicodeDecodeError:
        return False
    return True


def _keeps_bytes(engine: Engine) -> bool:
    """Whether matching sees the text's own bytes: no step changes, adds or drops any."""
    steps = engine.definition.normalizer + engine.definition.pre_tokenizer
    return all(
        step["type"] == "Digits"
        or step.get("behavior") == "Isolated"
        or step.get("add_prefix_space") is False
        for step in steps
    )


def _rest_by_offsets(engine: Engine, text: str, split: bool, count: int) -> tuple[int, bytes]:
    """The most ids, up to `count`, that end between two characters, and the text after them."""
    firsts, stops, _ = engine.encode([text], split, offsets=True).places
    while 0 < count < len(firsts) and firsts[count] < stops[count - 1]:
        count -= 1
    if not count:
        return 0, text.encode()
    # Offsets skip what a normalizer has merged into a character, and dropped white space.
    before_next = text[: firsts[count]] if count < len(firsts) else text
    return count, text[max(stops[count - 1], len(before_next.rstrip())) :].encode()
