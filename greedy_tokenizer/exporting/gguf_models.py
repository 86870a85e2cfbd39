"""Copies a GGUF model with another tokenizer.

A GGUF is a header, metadata, a list of tensors and, after padding, their data. Tensors are found
by their distance from the start of the data, so all but the tokenizer can be copied byte for byte.
"""

import struct
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..sources.formats.gguf_vocab import gguf_package
from ..support.terminal import byte_progress

_HEADER = struct.Struct("<4sIQQ")  # "GGUF", the version, and the numbers of tensors and of keys
_BLOCK_BYTES = 1 << 24


def rows_for(model: Any, path: Path, size: int) -> int:
    """The number of ids that the model has, if it suits a tokenizer with `size` ids."""
    if "split.count" in model.fields and model.fields["split.count"].contents() > 1:
        raise ValueError(f"{path} is part of a model. Join the parts: llama-gguf-split --merge")
    if model.byte_order != "I" or sys.byteorder != "little":
        raise ValueError(f"cannot copy {path}: only little-endian GGUF files are supported")
    rows = next((int(t.shape[-1]) for t in model.tensors if t.name == "token_embd.weight"), None)
    if rows is None:
        raise ValueError(f"{path} is no language model: it has no tensor token_embd.weight")
    if rows != size and not (rows > size and _is_padding(model, range(size, rows))):
        raise ValueError(
            f"the vocabulary sizes differ: {path} has {rows:,} ids, and the tokenizer has {size:,}"
        )
    return rows


def _is_padding(model: Any, ids: range) -> bool:
    if kinds := model.fields.get("tokenizer.ggml.token_type"):
        return set(kinds.contents()[ids.start :]) <= {gguf_package().TokenType.UNUSED}
    # The model has no tokenizer that marks padding. Trainers pad a little, to a multiple of 8.
    return ids.stop % 8 == 0 and len(ids) < max(128, ids.stop // 100)


def copy_with_tokenizer(model: Any, source: Path, vocabulary: Path, target: Path) -> None:
    """`model` is the reader of `source`, and `vocabulary` a GGUF with the new keys alone."""
    replaced = ("GGUF.", "tokenizer.")  # the reader lists the header's numbers under `GGUF.`
    kept = [
        field
        for key, field in model.fields.items()
        if not key.startswith(replaced) and key not in ("general.architecture", "general.name")
    ]
    new = vocabulary.read_bytes()
    magic, version, _, new_keys = _HEADER.unpack_from(new)
    head = _HEADER.pack(magic, version, len(model.tensors), new_keys + len(kept))
    head += new[_HEADER.size :] + _raw(kept) + _raw(tensor.field for tensor in model.tensors)

    data_bytes = source.stat().st_size - int(model.data_offset)
    with source.open("rb") as reading, target.open("wb") as writing:
        writing.write(head + bytes(-len(head) % int(model.alignment)))
        reading.seek(model.data_offset)
        with byte_progress("Copying", data_bytes) as advance:
            while block := reading.read(_BLOCK_BYTES):
                advance(writing.write(block))


def _raw(fields: Iterable[Any]) -> bytes:
    return b"".join(part.tobytes() for field in fields for part in field.parts)
