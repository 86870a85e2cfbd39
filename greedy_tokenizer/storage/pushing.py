"""Hands a tokenizer's files to transformers' own `push_to_hub`."""

from collections.abc import Mapping
from inspect import signature
from pathlib import Path
from typing import Any

from ..support.internals import PrivateUpload
from .folders import save_folder
from .hub import commit_to_branch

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
        # The stock commit cannot delete an earlier tokenizer's files.
        return commit_to_branch(repo_id, {**self.files, **card}, **options)
