"""Collects finished shards so that a run can be killed at any moment and resumed.

Until the end, everything is in the folder `PREFIX.partial`. Shards are appended in order to two
files there, and a record of how far that has got is replaced once they are safely on disk. A
thread of its own waits for the disk, so that encoding does not.
"""

import json
import os
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from time import monotonic
from typing import Any, BinaryIO

import numpy as np
from filelock import FileLock, Timeout

from .documents import SkippedRows
from .formats.base import BadRow
from .index import write_index
from .inputs import WORK_SUFFIX
from .shards import EncodedShard, Totals

_OWN_NAMES = {"lock", "shards", "ids", "lengths", "index", "progress", "progress.new"}
_SECONDS_BETWEEN_RECORDS = 0.05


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
        self.shards_done, self.totals, self.skipped = 0, Totals(), SkippedRows()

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

    def start(self, job: str, force: bool, skip_bad_rows: bool) -> bool:
        """Resumes if `job` is the one that was interrupted. True if earlier work was dropped."""
        self._job = job
        record = self._read_record()
        resumes = record is not None and record["job"] == job
        if record is not None and resumes and not skip_bad_rows:
            resumes = not record["skipped"][0]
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
                count, first = record["skipped"]
                self.skipped = SkippedRows(count, [(path, BadRow(*row)) for path, row in first])
        self._save_record(self._progress())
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

    @contextmanager
    def appending(self) -> Iterator[Callable[[EncodedShard], None]]:
        """Gives the function that appends a shard. However it ends, the progress is recorded."""
        progress, due = self._progress(), 0.0
        saving: Future[None] | None = None

        def append(shard: EncodedShard) -> None:
            nonlocal progress, due, saving
            self._append(shard)
            progress = self._progress()
            if saving is None or (saving.done() and monotonic() > due):
                if saving:
                    saving.result()
                saving = saver.submit(self._sync_and_record, progress)
                due = monotonic() + _SECONDS_BETWEEN_RECORDS

        def record_the_rest() -> None:
            if saving:
                saving.result()  # after a failed sync, a second one could succeed with data lost
            self._sync_and_record(progress)

        with ThreadPoolExecutor(1) as saver:
            try:
                yield append
            except BaseException:
                with suppress(OSError):
                    record_the_rest()
                raise
            record_the_rest()

    def _append(self, shard: EncodedShard) -> None:
        totals = self.totals.plus(shard.totals)
        for spool, (path, size) in zip(shard[:2], self._sizes(totals), strict=True):
            if spool.path and not path.stat().st_size:
                os.replace(spool.path, path)  # saves a copy if one large file is the whole corpus
                spool.path = None
            with path.open("ab") as file:
                if spool.path:
                    with spool.path.open("rb") as source:
                        shutil.copyfileobj(source, file, 1 << 20)
                    spool.path.unlink()
                file.writelines(array.data for array in spool.held)
                if file.tell() != size:
                    raise OSError(f"{path} has {file.tell():,} bytes where {size:,} were written")
        self.shards_done, self.totals = self.shards_done + 1, totals
        self.skipped.add(shard.skipped)

    def _progress(self) -> dict[str, Any]:
        skipped = self.skipped.count, self.skipped.first
        return {
            "job": self._job,
            "shards": self.shards_done,
            "totals": self.totals,
            "skipped": skipped,
        }

    def _sync_and_record(self, progress: dict[str, Any]) -> None:
        for path in self._ids, self._lengths:
            with path.open("ab") as file:
                _sync(file)
        self._save_record(progress)

    def _save_record(self, progress: dict[str, Any]) -> None:
        draft = self._record.with_suffix(".new")
        with draft.open("wb") as file:
            file.write(json.dumps(progress).encode())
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
