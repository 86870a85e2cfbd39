"""Hands a tokenizer's files to transformers' own `push_to_hub`."""

import math
import os
from collections.abc import Mapping
from importlib import import_module
from inspect import signature
from pathlib import Path
from typing import Any

from transformers.utils import RevisionNotFoundError, has_file, list_repo_templates

from ..support.internals import PrivateUpload
from .code_files import IS_REMOTE_CODE
from .folders import save_folder
from .saving import CHAT_FILE, CHAT_FOLDER

CARD_FILE = "README.md"
FOR_WEIGHTS = {"max_shard_size", "safe_serialization"}  # callers give these to tokenizers too
# What transformers 4 reads from the keywords that it does not list. It drops any other in silence.
_UNLISTED = {
    *("use_auth_token", "organization", "repo_url", "repo_path_or_name", "ignore_metadata_errors")
}


def push_files(files: Mapping[str, bytes], *args: Any, **kwargs: Any) -> Any:
    """Takes the arguments of the stock `push_to_hub`."""
    pusher = _TokenizerFiles(files)
    stock = signature(pusher.push_to_hub)
    options = stock.bind(*args, **{k: kwargs[k] for k in kwargs.keys() - FOR_WEIGHTS}).arguments
    unlisted = options.pop("deprecated_kwargs", {})
    if unknown := unlisted.keys() - _UNLISTED:
        raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")
    options["private"] = options.get("private") is not False
    if "use_temp_dir" in stock.parameters:  # or it would save into a folder named like the repo
        options["use_temp_dir"] = options.get("use_temp_dir") is not False
    pusher.sends_card = bool(options.get("tags"))
    return pusher.push_to_hub(**options, **unlisted)


class _TokenizerFiles(PrivateUpload):
    def __init__(self, files: Mapping[str, bytes]) -> None:
        self.files, self.sends_card = files, False

    def save_pretrained(self, folder: str, **_for_weights: Any) -> None:
        save_folder(Path(folder), self.files)

    def commit(self, folder: str, repo_id: str, **options: Any) -> Any:
        card = {CARD_FILE: Path(folder, CARD_FILE).read_bytes()} if self.sends_card else {}
        files = {**self.files, **card}
        if not IS_REMOTE_CODE:
            # The stock commit cannot delete an earlier tokenizer's files. Ours does not travel.
            return import_module(".hub", __package__).commit_to_branch(repo_id, files, **options)
        _check_templates(repo_id, files, {key: options.get(key) for key in ("revision", "token")})
        others = set(os.listdir(folder)) - {name.partition("/")[0] for name in files}
        never_modified = dict.fromkeys(others, math.inf)
        return self.stock_commit(folder, repo_id, never_modified, **options)


def _check_templates(repo_id: str, files: Mapping[str, bytes], options: dict[str, Any]) -> None:
    """An earlier tokenizer's chat template would be loaded as this one's."""
    try:
        named = list_repo_templates(repo_id, local_files_only=False, **options)
    except RevisionNotFoundError:  # a new branch starts from main
        return _check_templates(repo_id, files, options | {"revision": None})
    present = [f"{CHAT_FOLDER}/{name.removesuffix('.jinja')}.jinja" for name in named]
    present += [CHAT_FILE] * has_file(repo_id, CHAT_FILE, **options)
    if earlier := [name for name in present if name not in files]:
        raise ValueError(
            f"{repo_id} has {earlier[0]} from an earlier tokenizer, and remote code cannot delete "
            "it. Delete it on the Hub, or push with the greedy-tokenizer package."
        )
