"""The tokenizer in a GGUF, if it is of llama.cpp's type `rwkv`. The tensors are not read."""

import re
from pathlib import Path
from typing import Any

from ...definition.definition import Added
from ...storage.settings import NAMED_ROLES
from ...support.internals import checking_gguf_reader
from ..documents import Source
from .vocab_file import VocabFile, chat_setting, source_of_bytes

GGUF_ROLES = {
    "bos_token": "tokenizer.ggml.bos_token_id",
    "eos_token": "tokenizer.ggml.eos_token_id",
    "eot_token": "tokenizer.ggml.eot_token_id",
    "unk_token": "tokenizer.ggml.unknown_token_id",
    "sep_token": "tokenizer.ggml.seperator_token_id",  # sic
    "pad_token": "tokenizer.ggml.padding_token_id",
    "mask_token": "tokenizer.ggml.mask_token_id",
}
_GGUF_ESCAPE = re.compile(rb"\\(?:x(..)|x.?\Z|(.)|\Z)", re.DOTALL)
_GGUF_LETTERS = {b"t": b"\t", b"n": b"\n", b"r": b"\r", None: b""}


def gguf_package() -> Any:
    try:
        import gguf
    except ImportError:
        raise ImportError("GGUF files need the gguf package: pip install gguf") from None
    return gguf


def open_gguf(path: Path) -> Any:
    try:
        return checking_gguf_reader(gguf_package())(path)
    except (ValueError, IndexError, KeyError) as error:
        raise ValueError(f"{path} is not a GGUF file, or is cut short: {error}") from None


def read_gguf(file: VocabFile) -> Source | None:
    if not re.match(rb"GGUF[\0-\x08]", file.head):
        return None
    fields, kinds = open_gguf(file.path).fields, gguf_package().TokenType
    values = {
        key: field.contents() for key, field in fields.items() if key.startswith("tokenizer.")
    }
    if (model := values.get("tokenizer.ggml.model", "none")) != "rwkv":
        raise ValueError(
            f"its tokenizer is of the type {model!r}, and only 'rwkv' is greedy. Mock the model's "
            "Hugging Face tokenizer instead."
        )
    names = values["tokenizer.ggml.tokens"]
    types = values.get("tokenizer.ggml.token_type", [kinds.NORMAL] * len(names))
    entries, added = {}, {}
    for token_id, (name, kind) in enumerate(zip(names, types, strict=True)):
        if kind in (kinds.CONTROL, kinds.UNKNOWN, kinds.USER_DEFINED) and name:
            added[token_id] = Added(name, special=kind != kinds.USER_DEFINED)
        elif kind != kinds.UNUSED:
            entries[token_id] = _GGUF_ESCAPE.sub(_unescaped, name.encode())

    source = source_of_bytes(entries, added)
    for role, key in GGUF_ROLES.items():
        if values.get(key) in added or entries.get(values.get(key, -1)):
            source.settings[role] = source.definition.text_of(values[key])
    if "eot_token" in source.settings:  # transformers 4 takes no such keyword
        source.settings[NAMED_ROLES] = {"eot_token": source.settings.pop("eot_token")}
    templates = {
        match[1] or "default": template
        for key, template in values.items()
        # A value without Jinja names one of llama.cpp's own templates.
        if (match := re.fullmatch(r"tokenizer\.chat_template(?:\.(.+))?", key)) and "{" in template
    }
    source.settings.update(chat_setting(templates))
    return source


def _unescaped(escape: re.Match[bytes]) -> bytes:
    return bytes([int(escape[1], 16)]) if escape[1] else _GGUF_LETTERS.get(escape[2], escape[2])
