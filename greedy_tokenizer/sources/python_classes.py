"""Works out the pipeline of a tokenizer written in Python, from what it holds and what it does."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ..spec.components import STRIP_SPACES, Step, byte_level, replace_text, split
from ..spec.definition import Added, Definition
from ..spec.spelling import to_byte_level
from ..spec.template import Slot, Slots, plain_slots, template_step
from ..spec.vocabulary import Vocabulary, tokens_by_id
from .documents import Source, refusal
from .sentencepiece_models import source_of_sentencepiece


def source_of_python(tokenizer: Any) -> Source:
    readers = _from_tiktoken, _from_sentencepiece, _from_bytes, _from_characters
    source = next(filter(None, (read(tokenizer) for read in readers)), None)
    if source is None:
        raise refusal(
            f"{type(tokenizer).__name__} splits text in Python code of its own (its _tokenize), "
            "not with tokenizers, tiktoken or SentencePiece, nor into bytes or characters"
        )
    definition = source.definition
    added = _added_tokens(tokenizer) | definition.added
    # Normalizing must be free to produce a word delimiter, so it cannot be an added token.
    made = {step.get("content") for step in definition.normalizer}
    definition = replace(
        definition, added={i: t for i, t in added.items() if t.content not in made}
    )
    steps = [template_step(*_template(tokenizer), definition.tokens)]
    return replace(source, definition=replace(definition, post_processor=steps))


def plain_ids(tokenizer: Any, text: str) -> list[int]:
    return list(tokenizer.encode(text, add_special_tokens=False))


def _added_tokens(tokenizer: Any) -> dict[int, Added]:
    listed = None
    with suppress(AttributeError, NotImplementedError):  # wrappers of other libraries have none
        listed = tokenizer.added_tokens_decoder
    added = {i: Added.of(t) for i, t in listed.items()} if isinstance(listed, dict) else {}
    for name in map(str, getattr(tokenizer, "all_special_tokens", ())):
        token_id = tokenizer.convert_tokens_to_ids(name)
        added[token_id] = added.get(token_id, Added(name))._replace(special=True)
    return added


def _held(holder: Any, attribute: str, depth: int = 4) -> Iterator[Any]:
    """The objects with this attribute that a tokenizer holds, however they are wrapped."""
    for part in getattr(holder, "__dict__", {}).values():
        if hasattr(part, attribute):
            yield part
        elif depth and not isinstance(part, type):
            yield from _held(part, attribute, depth - 1)


def _from_tiktoken(tokenizer: Any) -> Source | None:
    encoding = next(_held(tokenizer, "_mergeable_ranks"), None)
    if encoding is None:
        return None
    shift = plain_ids(tokenizer, "a")[-1] - encoding.encode_ordinary("a")[-1]
    ids = {to_byte_level(data): rank + shift for data, rank in encoding._mergeable_ranks.items()}
    added = {rank + shift: Added(name) for name, rank in encoding._special_tokens.items()}
    added |= {i: Added(tokenizer.convert_ids_to_tokens(i)) for i in range(shift)}
    vocabulary = Vocabulary(tuple(tokens_by_id(ids)), "byte-level")
    # In Oniguruma, `{1,3}+` repeats instead of being possessive, and `$` ends a line.
    pattern = re.sub(r"(\{\d+,\d+\})\+", r"\1", encoding._pat_str).replace("+$", r"+\z")
    definition = replace(
        Definition.plain(vocabulary), added=added, pre_tokenizer=[split(pattern), byte_level()]
    )
    as_text = any(plain_ids(tokenizer, t.content) != [i] for i, t in list(added.items())[:3])
    return Source(definition, {"split_special_tokens": True} if as_text else {})


def _from_sentencepiece(tokenizer: Any) -> Source | None:
    processor = next(_held(tokenizer, "serialized_model_proto"), None)
    if processor is None:
        return None
    tokens = tokens_by_id(tokenizer.get_vocab())
    return source_of_sentencepiece(processor.serialized_model_proto(), tokens)


def _from_bytes(tokenizer: Any) -> Source | None:
    if tokenizer.tokenize("é中") != list("é中".encode().decode("latin-1")):
        return None
    tokens = [
        to_byte_level(token.encode("latin-1")) if len(token) == 1 else token
        for token in tokens_by_id(tokenizer.get_vocab())
    ]
    return Source(Definition.plain(Vocabulary(tuple(tokens), "byte-level")))


def _from_characters(tokenizer: Any) -> Source | None:
    vocabulary = Vocabulary(tuple(tokens_by_id(tokenizer.get_vocab())), "text")
    letters = [token for token in vocabulary.tokens if len(token) == 1 and token.isalpha()]
    listed = {token.content for token in _added_tokens(tokenizer).values()}
    if not letters or any(len(t) > 1 and t not in listed for t in vocabulary.tokens):
        return None
    letter, definition = letters[0], Definition.plain(vocabulary)
    spaced = tokenizer.tokenize(f"{letter} {letter}")
    if spaced[::2] != [letter, letter]:
        return None

    spellings = {} if spaced[1] == " " else {" ": spaced[1]}
    spellings |= {
        other: token
        for token in letters
        if (other := token.swapcase()) != token and tokenizer.tokenize(other) == [token]
    }
    decoder: list[Step] = []
    letter_id = vocabulary.ids[letter]
    if len(tokenizer.decode([letter_id, letter_id])) == 1:
        ctc = {"pad_token": str(tokenizer.pad_token), "word_delimiter_token": spaced[1]}
        decoder.append({"type": "CTC", "cleanup": False, **ctc})
    for written, token in spellings.items():
        token_id = vocabulary.ids.get(token)
        if token_id is not None and (written == " " or tokenizer.decode([token_id]) == written):
            decoder.append(replace_text(token, written))
    decoder += STRIP_SPACES if decoder[:1] and decoder[0]["type"] == "CTC" else definition.decoder
    normalizer = [replace_text(written, token) for written, token in spellings.items()]
    return Source(replace(definition, normalizer=normalizer, decoder=decoder))


def _template(tokenizer: Any) -> tuple[Slots, Slots]:
    texts = "a", "b c"
    single = _observed_slots(tokenizer, texts[:1])
    try:
        return single, _observed_slots(tokenizer, texts)
    except (ValueError, NotImplementedError):  # it does not encode pairs
        at = [slot.text for slot in single].index(0)
        edges = ([slot.token_id for slot in part] for part in (single[:at], single[at + 1 :]))
        return single, plain_slots(*edges)[1]


def _observed_slots(tokenizer: Any, texts: tuple[str, ...]) -> Slots:
    options = {"return_token_type_ids": True} if len(texts) > 1 else {}
    output = tokenizer(*texts, **options)
    ids = list(output["input_ids"])
    type_ids = output.get("token_type_ids") or [0] * len(ids)
    slots, at = [], 0
    for number, text in enumerate(texts):
        own = plain_ids(tokenizer, text)
        start = next((s for s in range(at, len(ids)) if ids[s : s + len(own)] == own), None)
        if start is None:
            raise refusal("its template changes the ids of the text")
        slots += [Slot(None, ids[place], type_ids[place]) for place in range(at, start)]
        slots.append(Slot(number, 0, type_ids[start]))
        at = start + len(own)
    return (*slots, *(Slot(None, ids[place], type_ids[place]) for place in range(at, len(ids))))
