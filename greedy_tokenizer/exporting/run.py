"""Runs a target, and puts what it wrote in place only when all of it is there."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from . import TARGETS
from .job import ExportJob

_SCRATCH_PREFIX = ".exporting-"


def export_to(out: Path, job: ExportJob, force: bool = False) -> None:
    target = import_module(f".{TARGETS[job.target]}", __package__)
    out = Path(os.path.abspath(out))
    # A target that writes a folder names its files. The folder's other files stay as they are.
    names = getattr(target, "FILES", ())
    places = [out / name for name in names] or [out]
    for place in filter(os.path.lexists, places):
        if not place.is_file():
            raise FileExistsError(f"{place} is in the way, and is not a file. Choose another name.")
        if not force:
            raise FileExistsError(f"{place} exists. Choose another name, or pass --force.")
    nearest = next(folder for folder in places[0].parents if os.path.lexists(folder))
    if not nearest.is_dir():
        raise NotADirectoryError(f"{nearest} is not a folder")

    with _scratch_folder(nearest) as scratch:
        draft = scratch / "draft"
        target.write(job, draft)
        places[0].parent.mkdir(parents=True, exist_ok=True)
        for place in places:
            (draft / place.relative_to(out)).replace(place)


@contextmanager
def _scratch_folder(parent: Path) -> Iterator[Path]:
    """Also removes those of killed exports, which it knows by a lock that nobody holds."""
    for lock in list(parent.glob(f"{_SCRATCH_PREFIX}*/lock")):
        with suppress(OSError):  # the lock is held, or the folder is another user's
            FileLock(lock).acquire(blocking=False).lock.release()
            shutil.rmtree(lock.parent)
    with (
        TemporaryDirectory(prefix=_SCRATCH_PREFIX, dir=parent) as scratch,
        FileLock(Path(scratch, "lock")),
    ):
        yield Path(scratch)
