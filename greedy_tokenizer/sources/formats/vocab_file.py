"""A file that readers try in turn, and what the formats that list tokens as bytes share."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from io import StringIO
from pathlib import Path
from typing import Any

from ...definition.definition import Added, Definition
from ...definition.spelling import Spelling, to_byte_level
from ...definition.vocabulary import MAX_TOKEN_BYTES, Vocabulary, check_size
from ...storage.files import read_json, read_text
from ...support.lazy import cached_property
from ..documents import Source

_END_OF_TEXT_NAMES = "<|endoftext|>", "<|rwkv_tokenizer_end_of_text|>"


@dataclass
class VocabFile:
    path: Path
    listed: dict[int, Added]  # added tokens whose ids the caller knows
    names_for_zero: Sequence[str]  # RWKV's id 0 gets the first of these that is free
    spelling: Spelling | None = None
    special: set[str] = field(default_factory=set)  # left out when the spelling is detected

    @cached_property
    def head(self) -> bytes:
        with self.path.open("rb") as file:
            return file.read(256)

    @cached_property
    def lines(self) -> list[tuple[int, str]]:
        """Those that are not blank, with their numbers."""
        numbered = enumerate(StringIO(read_text(self.path), newline=None), 1)
        if lines := [(number, line.strip()) for number, line in numbered if line.strip()]:
            return lines
        raise ValueError(f"{self.path} is empty")

    @cached_property
    def json(self) -> Any:
        """None if it is not meant as JSON. BERT's `[PAD]` is not."""
        looks_so = re.match(r"\s*(\{|\[(?![A-Za-z]+\]))", read_text(self.path))
        return read_json(self.path) if looks_so or self.path.suffix.lower() == ".json" else None

    def entries(
        self, pattern: re.Pattern[str], expected: str, parse: Callable[..., tuple[int, bytes]]
    ) -> dict[int, bytes]:
        """Each line's id and token, by `parse(*groups)`. Empty if no early line has the pattern."""
        if not any(pattern.fullmatch(line) for _, line in self.lines[:5]):
            return {}
        entries: dict[int, bytes] = {}
        for number, line in self.lines:
            try:
                if len(line) > 8 * MAX_TOKEN_BYTES:
                    raise ValueError(
                        f"a token is longer than the limit of {MAX_TOKEN_BYTES:,} bytes"
                    )
                if not (match := pattern.fullmatch(line)):
                    raise ValueError(f"expected {expected}")
                token_id, data = parse(*match.groups())
                check_size(token_id + 1)
                if token_id in entries:
                    raise ValueError(f"id {token_id} is already in use")
            except (ValueError, SyntaxError) as error:
                raise ValueError(f"{self.path}, line {number}: {error}: {line!r:.80}") from None
            entries[token_id] = data
        return entries


def source_of_bytes(entries: dict[int, bytes], added: dict[int, Added], **settings: Any) -> Source:
    entries = entries | {token_id: token.content.encode() for token_id, token in added.items()}
    size = max(entries, default=-1) + 1
    check_size(size)
    tokens = tuple(to_byte_level(entries.get(token_id, b"")) for token_id in range(size))
    definition = replace(Definition.plain(Vocabulary(tokens, "byte-level")), added=added)
    settings["model_input_names"] = ["input_ids", "attention_mask"]
    return Source(definition, settings, is_greedy=True)


def source_of_rwkv(file: VocabFile, entries: dict[int, bytes], *own_name: str) -> Source:
    """RWKV's files leave out id 0, which begins and ends texts."""
    if 0 in entries:
        return source_of_bytes(entries, {})
    taken = {*entries.values(), *(token.content.encode() for token in file.listed.values())}
    names = (*file.names_for_zero, *own_name, *_END_OF_TEXT_NAMES)
    free = next((name for name in names if name.encode() not in taken), names[-1])
    zero = file.listed.get(0, Added(free))
    roles = dict.fromkeys(["bos_token", "eos_token", "pad_token"], zero.content)
    return source_of_bytes(entries, {0: zero}, **roles)


def chat_setting(templates: dict[str, str]) -> dict[str, Any]:
    only_default = templates.keys() == {"default"}
    return (
        {"chat_template": templates["default"] if only_default else templates} if templates else {}
    )
