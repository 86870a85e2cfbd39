"""Reads the vocabulary files that people already have, by content rather than by name."""

import json
import re
from ast import literal_eval
from base64 import b64decode
from collections.abc import Callable
from dataclasses import replace
from io import StringIO
from pathlib import Path
from typing import Any

import transformers

from ..spec.components import stock_component
from ..spec.definition import Added, Definition
from ..spec.spelling import to_byte_level
from ..spec.vocabulary import MAX_TOKEN_BYTES, Vocabulary, check_size, make_vocabulary
from ..storage.files import StrPath, check_file, decode_text, read_json
from ..storage.loading import blaming
from ..storage.saved_format import sections_of
from ..storage.settings import special_tokens_in
from .documents import Source, source_of_document
from .inspection import inspect_tokenizer
from .sentencepiece_models import source_of_sentencepiece

END_OF_TEXT = "<|endoftext|>"

_WORLD_LINE = re.compile(
    r"""(\d{1,9})\s+([bB]?(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"))\s+(\d{1,9})"""
)
_RANK_LINE = re.compile(r"([A-Za-z0-9+/]+={0,2}|=)\s+(\d{1,9})")
# A protobuf message whose first field is a piece, whose first field is its text.
_SENTENCEPIECE = re.compile(rb"\n[\x03-\x7f]\n[\x01-\x7f].{1,127}?\x15", re.DOTALL)

Entry = tuple[int, bytes]


def source_of_file(path: StrPath, kwargs: dict[str, Any]) -> Source:
    """Takes `spelling` out of the constructor's `kwargs`."""
    spelling = kwargs.pop("spelling", None)
    with blaming(path):
        content = check_file(path).read_bytes()
        if _SENTENCEPIECE.match(content):
            return source_of_sentencepiece(content)
        text = decode_text(content, path)
        if text.lstrip()[:1] not in ("[", "{") and Path(path).suffix.lower() != ".json":
            return _from_lines(path, text, str(kwargs.get("eos_token") or END_OF_TEXT))
        value = read_json(path)
        if isinstance(value, dict) and isinstance(value.get("model"), dict):
            return source_of_document(_in_current_form(value))
        if isinstance(value, dict) and isinstance(value.get("config"), dict):
            return _from_tekken(path)
        vocabulary = make_vocabulary(value, spelling, set(map(str, special_tokens_in(kwargs))))
        return Source(Definition.plain(vocabulary), is_greedy=True)


def _in_current_form(document: dict[str, Any]) -> dict[str, Any]:
    """Let `tokenizers` rewrite the steps, which older versions spelled differently."""
    for section, steps in sections_of(document).items():
        if steps:
            document[section] = json.loads(stock_component(section, steps).__getstate__())
    return document


def _from_tekken(path: StrPath) -> Source:
    # Older files leave the names of their special tokens to mistral-common.
    kind = (
        getattr(transformers, "MistralCommonBackend", None) or transformers.MistralCommonTokenizer
    )
    return inspect_tokenizer(kind(Path(path)))


def _from_lines(path: StrPath, text: str, end_of_text: str) -> Source:
    lines = [
        (number, line.strip())
        for number, line in enumerate(StringIO(text, newline=None), 1)
        if line.strip()
    ]
    if not lines:
        raise ValueError(f"{path} is empty")
    check_size(len(lines))
    is_world = any(_WORLD_LINE.fullmatch(line) for _, line in lines[:5])
    parse: Callable[[str], Entry] = _world_entry if is_world else _rank_entry
    tokens: dict[int, str] = {}
    for number, line in lines:
        try:
            if len(line) > 8 * MAX_TOKEN_BYTES:
                raise ValueError(f"the token is longer than the limit of {MAX_TOKEN_BYTES:,} bytes")
            token_id, data = parse(line)
            check_size(token_id + 1)
            if token_id in tokens:
                raise ValueError(f"id {token_id} is already in use")
        except (ValueError, SyntaxError) as error:
            raise ValueError(f"{path}, line {number}: {error}: {line!r:.80}") from None
        tokens[token_id] = to_byte_level(data)

    added: dict[int, Added] = {}
    settings: dict[str, Any] = {"model_input_names": ["input_ids", "attention_mask"]}
    if is_world and 0 not in tokens:
        tokens[0], added[0] = end_of_text, Added(end_of_text)
        settings |= dict.fromkeys(["bos_token", "eos_token", "pad_token"], end_of_text)
    vocabulary = Vocabulary(tuple(tokens.get(i, "") for i in range(max(tokens) + 1)), "byte-level")
    return Source(replace(Definition.plain(vocabulary), added=added), settings, is_greedy=True)


def _world_entry(line: str) -> Entry:
    match = _WORLD_LINE.fullmatch(line)
    if match is None:
        raise ValueError("expected an id, a quoted token and its length in bytes")
    literal = match[2]
    # The pattern admits one string literal and nothing else, so no code can get here.
    token = literal_eval(literal) if "\\" in literal or literal[0] in "bB" else literal[1:-1]
    data = token.encode() if isinstance(token, str) else token
    if len(data) != int(match[3]):
        raise ValueError(f"the token has {len(data)} bytes, not {match[3]}")
    return int(match[1]), data


def _rank_entry(line: str) -> Entry:
    match = _RANK_LINE.fullmatch(line)
    if match is None:
        raise ValueError(
            "expected a base64 token and its rank (tiktoken), or an id, a quoted token and its "
            "length (RWKV World)"
        )
    return int(match[2]), b"" if match[1] == "=" else b64decode(match[1], validate=True)
