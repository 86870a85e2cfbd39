"""Collects finished shards so that a run can be killed at any moment and resumed.

Until the end, everything is in the folder `PREFIX.partial`. Shards are appended in order to two
files there, and a record of how far that has got is replaced once they are safely on disk.
"""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from filelock import FileLock, Timeout

from .index import write_index
from .inputs import WORK_SUFFIX
from .shards import EncodedShard, Totals

_OWN_NAMES = {"lock", "shards", "ids", "lengths", "index", "progress", "progress.new"}


class Output:
    def __init__(self, prefix: Path, dtype: np.dtype) -> None:
        self.bin, self.idx, self.folder = (
            Path(f"{prefix.absolute()}{s}") for s in (".bin", ".idx", WORK_SUFFIX)
        )
        self.scratch = self.folder / "shards"
        self._ids, self._lengths, self._index, self._record = (
            self.folder / name for name in ("ids", "lengths", "index", "progress")
        )
        self.dtype, self._job = dtype, ""
        self.shards_done, self.totals = 0, Totals()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps other runs out, and clears the folder away unless there is something to resume."""
        if self.folder.exists() and not set(os.listdir(self.folder)) <= _OWN_NAMES:
            raise FileExistsError(f"{self.folder} holds other files. Choose another --output.")
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.folder / "lock").acquire(blocking=False)
        except Timeout:
            raise BlockingIOError(f"another run is writing {self.bin}") from None
        with lock:
            try:
                yield
            finally:
                shutil.rmtree(self.scratch, ignore_errors=True)
                record = self._read_record()
                if not (
                    record and record["shards"] and (self._ids.exists() or self._index.exists())
                ):
                    shutil.rmtree(self.folder, ignore_errors=True)

    def _read_record(self) -> dict[str, Any] | None:
        return json.loads(self._record.read_text()) if self._record.exists() else None

    def start(self, job: str, force: bool) -> bool:
        """Resume `job` if it is the one that was interrupted. Tells if other work was dropped."""
        self._job = job
        record = self._read_record()
        resumes = record is not None and record["job"] == job
        if resumes and self._index.exists() and not self._ids.exists() and self.bin.exists():
            os.replace(self.bin, self._ids)  # killed between the two last renames
        for path in self.bin, self.idx:
            if path.exists() and not force:
                raise FileExistsError(f"{path} exists. Choose another --output, or pass --force.")
        if record is not None and resumes:
            totals = Totals(*record["totals"])
            if all(
                path.exists() and path.stat().st_size >= size for path, size in self._sizes(totals)
            ):
                self.shards_done, self.totals = record["shards"], totals
        self._save_record()
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.scratch.mkdir(exist_ok=True)
        self._index.unlink(missing_ok=True)
        for path, size in self._sizes(self.totals):
            with path.open("ab") as file:
                file.truncate(size)
        return record is not None and record["shards"] > self.shards_done

    def _sizes(self, totals: Totals) -> list[tuple[Path, int]]:
        return [
            (self._ids, totals.tokens * self.dtype.itemsize),
            (self._lengths, totals.documents * 4),
        ]

    def append(self, shard: EncodedShard) -> None:
        totals = self.totals.plus(shard.totals)
        for part, (path, size) in zip((shard.ids, shard.lengths), self._sizes(totals), strict=True):
            if not path.stat().st_size:
                os.replace(part, path)  # saves a copy where one large file is the whole corpus
            with path.open("ab") as file:
                if part.exists():
                    with part.open("rb") as source:
                        shutil.copyfileobj(source, file, 1 << 20)
                    part.unlink()
                _sync(file)
            if path.stat().st_size != size:
                raise OSError(
                    f"{path} has {path.stat().st_size:,} bytes where {size:,} were written"
                )
        self.shards_done, self.totals = self.shards_done + 1, totals
        self._save_record()

    def _save_record(self) -> None:
        draft = self._record.with_suffix(".new")
        with draft.open("wb") as file:
            file.write(
                json.dumps(
                    {"job": self._job, "shards": self.shards_done, "totals": self.totals}
                ).encode()
            )
            _sync(file)
        os.replace(draft, self._record)

    def finish(self) -> None:
        with self._index.open("wb") as file:
            write_index(file, self._lengths, self.totals.documents, self.dtype)
            _sync(file)
        # Readers start from the index, so an old one goes first and the new one comes last.
        self.idx.unlink(missing_ok=True)
        os.replace(self._ids, self.bin)
        os.replace(self._index, self.idx)


def _sync(file: BinaryIO) -> None:
    file.flush()
    os.fsync(file.fileno())
