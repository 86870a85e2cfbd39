"""Finds the files that INPUT... stands for. Within one folder or glob, each counts once."""

import glob
import json
import os
import re
from collections import deque
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from ..storage.folders import replaced_names
from ..storage.saving import CONFIG_FILE
from ..support.terminal import note
from .recognizing import format_by_ending

WORK_SUFFIX = ".partial"

# What `datasets` and Spark put beside data.
_BOOKKEEPING = re.compile(r"dataset_(infos?|dict)\.json|cache-[0-9a-f]{16}.*\.arrow|_SUCCESS")
_ABOUT_THE_DATA = re.compile(r"(readme|licen[cs]e)(\.md|\.rst)?", re.IGNORECASE)


def find_files(inputs: Sequence[str], any_ending: bool = False) -> list[Path]:
    files = [
        path.absolute()
        for name in inputs
        for path in ([Path(name)] if os.path.isfile(name) else _search(name, any_ending))
    ]
    if not files:
        raise FileNotFoundError(
            f"there are no files of a known format in {', '.join(inputs)}. "
            "Name the files, or pass --format."
        )
    return files


def _search(name: str, any_ending: bool) -> list[Path]:
    is_glob = not os.path.lexists(name)
    matches = sorted(_matches(name)) if is_glob else [name]
    if not matches:
        raise FileNotFoundError(f"no file or folder matches {name}")
    found: list[Path] = []
    named: set[Path] = set()  # the matches of `*.md` count as named, but not those of `*`
    for match in map(Path, matches):
        if match.is_dir():
            found += sorted(path for _, files in _walk(match) for path in files)
        else:
            found.append(match)
            if not is_glob or Path(name).name.strip("*."):
                named.add(match)

    data = _without_bookkeeping([p for p in found if p in named or not p.name.startswith(".")])
    # A glob that finds no known ending at all, such as `wiki/*/*`, is for text.
    any_ending = any_ending or (is_glob and not any(map(format_by_ending, data)))
    chosen = [
        path
        for path in data
        if path in named
        or format_by_ending(path)
        or (any_ending and not _ABOUT_THE_DATA.fullmatch(path.name))
    ]
    if skipped := sorted({*found} - {*chosen}):
        examples = ", ".join(path.name for path in skipped[:5])
        note(
            f"{name}: skipping {len(skipped)} hidden or not known as data ({examples}). "
            "Name a file to have it read."
        )
    return _each_once(chosen)


def _matches(pattern: str) -> Iterator[str]:
    """The paths that match. `**` is expanded here, as `glob` would follow a cycle of links."""
    parts = Path(pattern).parts
    if "**" not in parts:
        for match in glob.glob(pattern):
            if not any(part.endswith(WORK_SUFFIX) for part in {*Path(match).parts} - {*parts}):
                yield match
        return
    before, after = parts[: parts.index("**")], parts[parts.index("**") + 1 :]
    for top in filter(os.path.isdir, _matches(str(Path(*before)))):
        if not after:
            yield top
            continue
        for folder, _ in _walk(Path(top)):
            yield from _matches(str(Path(glob.escape(str(folder)), *after)))


def _walk(top: Path) -> Iterator[tuple[Path, list[Path]]]:
    """Each folder once, with its files. Hidden folders are listed as files, and not entered.

    Links to folders come last, so that a folder is found under its own name if it can be.
    """
    waiting, seen = deque([top]), {*top.resolve().parents}
    while waiting:
        folder = waiting.popleft()
        if (real := folder.resolve()) in seen:
            continue
        seen.add(real)
        files = []
        for path in sorted(folder.iterdir()):
            if path.name.startswith(".") or not path.is_dir():
                files.append(path)
            elif not path.name.endswith(WORK_SUFFIX):
                (waiting.append if path.is_symlink() else waiting.appendleft)(path)
        yield folder, files


def _without_bookkeeping(paths: list[Path]) -> list[Path]:
    @cache
    def saved_by_datasets(folder: Path) -> set[str] | None:
        """The files that `save_to_disk` wrote last. Those of an earlier save may still be there."""
        try:
            state = json.loads((folder / "state.json").read_bytes())
            return {file["filename"] for file in state["_data_files"]}
        except (OSError, ValueError, LookupError, TypeError):
            return None

    @cache
    def saved_tokenizer(folder: Path) -> set[str]:
        """The files of a tokenizer that is saved in the folder, as `train` may have done."""
        return replaced_names(folder) if (folder / CONFIG_FILE).is_file() else set()

    def is_data(path: Path) -> bool:
        if path.name in saved_tokenizer(path.parent):
            return False
        if path.suffix in (".bin", ".idx"):  # our own output, finished or nearly so
            return not any(path.with_suffix(twin).exists() for twin in (".idx", WORK_SUFFIX))
        if path.suffix == ".arrow" or path.name == "state.json":
            saved = saved_by_datasets(path.parent)
            if saved is not None:
                return path.name in saved
        return not _BOOKKEEPING.fullmatch(path.name)

    return list(filter(is_data, paths))


def _each_once(paths: list[Path]) -> list[Path]:
    """Of several paths to one file, keeps the one that goes through the fewest links."""
    ways: dict[tuple[int, ...], list[Path]] = {}
    for path in paths:
        if not path.is_file():
            raise ValueError(f"{path} is not a regular file, or is a link that leads nowhere")
        # Not by inode alone, which some network file systems make up.
        status = path.stat()
        identity = status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns
        ways.setdefault(identity, []).append(path)
    kept = {same[0] if len(same) == 1 else min(same, key=_links_in) for same in ways.values()}
    return [path for path in dict.fromkeys(paths) if path in kept]


def _links_in(path: Path) -> int:
    return sum(step.is_symlink() for step in (path, *path.parents))
