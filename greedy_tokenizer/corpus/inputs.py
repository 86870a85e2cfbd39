"""Finds the input files, and divides them into shards."""

import glob
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import pyarrow.parquet as pq

from ..console.terminal import note
from ..storage.loading import blaming

Kind = Literal["text", "lines", "json", "parquet"]

WORK_SUFFIX = ".partial"
_CODECS = {".gz": "gzip", ".zst": "zstd", ".zstd": "zstd"}
_KINDS: dict[str, Kind] = {
    ".txt": "text",
    ".jsonl": "json",
    ".ndjson": "json",
    ".json": "json",
    ".parquet": "parquet",
}


class Span(NamedTuple):
    """Whole documents of one file: a range of bytes or, in Parquet, of row groups."""

    path: str
    kind: Kind
    codec: str | None
    start: int
    stop: int | None  # None: to the end of the file
    size: int  # on disk


Shard = list[Span]


def _format(path: Path) -> tuple[Kind | None, str | None]:
    codec = _CODECS.get(path.suffix.lower())
    return _KINDS.get(Path(path.stem if codec else path).suffix.lower()), codec


def find_files(inputs: Sequence[str]) -> list[Path]:
    files: list[Path] = []
    for name in inputs:
        matches = [name] if os.path.exists(name) else sorted(glob.glob(name, recursive=True))
        if not matches:
            raise FileNotFoundError(f"no file or folder matches {name}")
        # `data/**` matches a folder and also what is in it, which must not be read twice.
        found = (
            file
            for match in map(Path, matches)
            for file in (_walk(match) if match.is_dir() else [match])
        )
        files += dict.fromkeys(path.absolute() for path in found)
    if not files:
        raise FileNotFoundError(
            f"there are no text, JSON Lines or Parquet files in {', '.join(inputs)}"
        )
    if special := [path for path in files if not path.is_file()]:
        raise ValueError(f"{special[0]} is not a regular file")
    return files


def _walk(folder: Path) -> list[Path]:
    def fail(error: OSError) -> None:
        raise error

    files: list[Path] = []
    others: list[Path] = []
    for parent, folders, names in os.walk(folder, onerror=fail, followlinks=True):
        hidden = [name for name in folders if name.startswith(".") or name.endswith(WORK_SUFFIX)]
        folders[:] = set(folders) - set(hidden)
        others += [Path(parent, name) for name in hidden if name.startswith(".")]
        for path in (Path(parent, name) for name in names):
            (files if _format(path)[0] and not path.name.startswith(".") else others).append(path)
    if others:
        examples = ", ".join(path.name for path in sorted(others)[:5])
        note(
            f"{folder}: skipping {len(others)} hidden or of unknown type ({examples}). "
            "Name a file to have it read."
        )
    return sorted(files)


def plan_shards(files: Sequence[Path], size: int, by_line: bool, column: str) -> list[Shard]:
    shards: list[Shard] = []
    filled = size
    for span in (span for path in files for span in _spans(path, size, by_line, column)):
        if filled + span.size > size or not shards:
            shards.append([])
            filled = 0
        shards[-1].append(span)
        filled += span.size
    return shards


def _spans(path: Path, size: int, by_line: bool, column: str) -> Iterator[Span]:
    kind, codec = _format(path)
    if kind in (None, "text"):
        kind = "lines" if by_line else "text"
    assert kind is not None
    total = path.stat().st_size
    if kind == "parquet":
        with blaming(path), pq.ParquetFile(path) as file:
            if column not in (names := file.schema_arrow.names):
                raise ValueError(
                    f"{path} has no column {column!r}, only {', '.join(names)}. Pass --column."
                )
            groups = file.num_row_groups
        for group in range(groups):
            yield Span(str(path), kind, None, group, group + 1, total // groups)
    elif codec or kind == "text":
        yield Span(str(path), kind, codec, 0, None, total)
    else:
        with path.open("rb") as file:
            start = 0
            while start < total:
                file.seek(start + size - 1)
                while (rest := file.readline(1 << 20)) and not rest.endswith(b"\n"):
                    pass
                stop = min(file.tell(), total)
                yield Span(str(path), kind, None, start, stop, stop - start)
                start = stop
