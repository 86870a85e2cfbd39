"""Puts a tokenizer's files in the place of an earlier one's, so that no loader sees a mix.

No system call swaps several files. But every loader starts at `tokenizer_config.json`, so:

1. Copy the new files to `.saving-*/new`, and the earlier ones to `.saving-*/old`.
2. Replace the config by a notice, on which loading fails.
3. Replace or delete the other files.
4. Replace the notice by the new config.

An exception puts the earlier files back. A kill leaves the notice, which says where both sets are.
"""

import json
import os
import re
import shutil
import tempfile
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from .code_files import CODE_FILE, earlier_code_files
from .files import SCRATCH_PREFIX, replace_files
from .saving import CHAT_FILE, CHAT_FOLDER, CONFIG_FILE, TOKENIZER_FILE

# Left from another tokenizer, these would override or contradict what is saved.
_OVERRIDING = re.compile(
    rf"added_tokens\.json|special_tokens_map\.json|{CHAT_FILE}|{CHAT_FOLDER}/[^/]*\.jinja"
)
# Other kinds of tokenizer keep their vocabulary in these. Some runtimes prefer them to our files.
_OTHER_TOKENIZERS = re.compile(
    r"tekken[^/]*\.json|[^/]*tokenizer[^/]*\.model(\.\w+)?|spiece\.model|spm\.model|"
    r"sentencepiece[^/]*\.model|[^/]*\.tiktoken|tiktoken\.model|vocab\.json|merges\.txt|vocab\.txt"
)
_CUT_OFF = "a save into this folder was cut off"


def outdated_names(present: Collection[str], files: Collection[str]) -> list[str]:
    """What must go from a folder or a repo that gets `files`."""
    prefix = _config_among(files).removesuffix(CONFIG_FILE)
    names = [n for n in present if n.startswith(prefix) and _OVERRIDING.fullmatch(n, len(prefix))]
    # Code has no prefix, so beside a prefixed save it belongs to another tokenizer.
    code = [] if prefix else earlier_code_files(present)
    return [name for name in names + code if name not in files]


def replaced_names(folder: Path) -> set[str]:
    """The files that a save into this folder would overwrite or delete."""
    present, written = _names_in(folder), {CONFIG_FILE, TOKENIZER_FILE, CODE_FILE}
    return written.intersection(present).union(outdated_names(present, written))


def other_tokenizer_files(names: Collection[str]) -> list[str]:
    return sorted(filter(_OTHER_TOKENIZERS.fullmatch, names))


def check_not_a_file(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise NotADirectoryError(f"{folder} is a file, and a tokenizer is saved as a folder")


def save_folder(
    folder: Path, files: Mapping[str, bytes], also_delete: Collection[str] = ()
) -> None:
    check_not_a_file(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with _one_save_at_a_time(folder):
        _swap(folder, files, [*outdated_names(_names_in(folder), files), *also_delete])
        for scratch in folder.glob(f"{SCRATCH_PREFIX}*"):  # also those of killed saves
            shutil.rmtree(scratch, ignore_errors=True)


def _swap(folder: Path, files: Mapping[str, bytes], outdated: list[str]) -> None:
    config = _config_among(files)
    others = {name: content for name, content in files.items() if name != config}
    touched = [*outdated, *others, config]
    scratch = Path(tempfile.mkdtemp(prefix=SCRATCH_PREFIX, dir=folder))
    old, notice = scratch / "old", _notice(scratch.name)
    try:
        replace_files(scratch / "new", files)
        for name in touched:
            (old / name).parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileNotFoundError):
                shutil.copyfile(folder / name, old / name, follow_symlinks=False)
        replace_files(folder, {config: notice})
        for name in outdated:
            (folder / name).unlink(missing_ok=True)
        replace_files(folder, others)
        replace_files(folder, {config: files[config]})
    except BaseException:
        # The disk tells how far we came: Ctrl-C can fall between a step and any record of it.
        if (folder / config).is_file() and (folder / config).read_bytes() == notice:
            for name in touched:
                if os.path.lexists(old / name):
                    os.replace(old / name, folder / name)
                else:
                    (folder / name).unlink(missing_ok=True)
        shutil.rmtree(scratch, ignore_errors=True)
        raise
    finally:
        with suppress(OSError):
            (folder / config.replace(CONFIG_FILE, CHAT_FOLDER)).rmdir()  # only if it is empty


def _notice(scratch: str) -> bytes:
    """A config on which every class of transformers fails, with our text in its error.

    The text stands where a token's id should. The error quotes up to 200 characters of it.
    """
    text = (
        f"{_CUT_OFF}. Save again, or load its subfolder {scratch}/new, which is whole. "
        f"The earlier files are in {scratch}/old"
    )
    config = {"added_tokens_decoder": {text: {"content": ""}}}
    return json.dumps(config | {"tokenizer_class": "PreTrainedTokenizerFast"}).encode()


def notice_in(error: ValueError) -> str | None:
    found = re.search(f"{_CUT_OFF}[^']*", str(error))
    return found[0] if found else None


@contextmanager
def _one_save_at_a_time(folder: Path) -> Iterator[None]:
    """Locks the folder itself, which leaves no file behind, on systems that can."""
    with ExitStack() as stack:
        with suppress(ImportError, OSError):
            import fcntl

            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            for _ in range(600):  # not for ever: the holder may be a `flock` that started us
                with suppress(BlockingIOError):
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    stack.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)  # also for any fork
                    break
                time.sleep(0.05)
        yield


def _config_among(names: Collection[str]) -> str:
    return next(name for name in names if name.endswith(CONFIG_FILE))


def _names_in(folder: Path) -> list[str]:
    paths = *folder.glob("*"), *folder.glob(f"*{CHAT_FOLDER}/*")
    return sorted(path.relative_to(folder).as_posix() for path in paths if not path.is_dir())
