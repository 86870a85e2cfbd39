"""Reading users' files, and writing files whole."""

import json
import os
import platform
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

MAX_FILE_BYTES = 2**28
# It differs between machines, so that none clears away what another is writing on a shared disk.
SCRATCH_PREFIX = f".saving-{zlib.crc32(platform.node().encode()):08x}"
NOT_UTF8 = "not UTF-8. Save the text as UTF-8."

StrPath = str | os.PathLike[str]


@contextmanager
def blaming(path: StrPath) -> Iterator[None]:
    """Report whatever a file's content causes as a fault of that file."""
    try:
        yield
    except (ImportError, MemoryError):
        raise
    except Exception as error:  # `tokenizers` raises plain Exceptions, and decompressors OSErrors
        if str(error).startswith(str(path)) or getattr(error, "filename", None):
            raise
        reason = f"{error} is missing" if isinstance(error, KeyError) else error
        raise ValueError(f"{path}: {reason}") from error


def check_file(path: StrPath) -> Path:
    size = os.path.getsize(path)
    if size > MAX_FILE_BYTES:
        raise ValueError(f"{path} is larger than the limit of {MAX_FILE_BYTES:,} bytes")
    if not size:
        raise ValueError(f"{path} is empty")
    return Path(path)


def decode_text(data: bytes, name: object) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(f"{name}, line {line}: {NOT_UTF8}") from None


def read_text(path: StrPath) -> str:
    return decode_text(check_file(path).read_bytes(), path)


def read_json(path: StrPath) -> Any:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(result := dict(pairs)) < len(pairs):
            ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
            raise ValueError(f"{path} has the key {key!r} more than once")
        return result

    try:
        return json.loads(read_text(path), object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        raise ValueError(f"{path} is not valid JSON, or is cut short: {error}") from None
    except RecursionError:
        raise ValueError(f"{path} is nested too deeply to be a tokenizer's file") from None


def replace_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Each file changes in one step. A link is replaced, and what it points to stays as it is."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=folder) as scratch:
        for name, content in files.items():
            Path(scratch, "next").write_bytes(content)
            (folder / name).parent.mkdir(exist_ok=True)
            os.replace(Path(scratch, "next"), folder / name)
