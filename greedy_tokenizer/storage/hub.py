"""Uploads a tokenizer's files to the Hub, in one commit."""

from collections.abc import Collection, Mapping
from typing import Any

from huggingface_hub import CommitInfo, CommitOperationAdd, CommitOperationDelete, HfApi

from .saving import OUTDATED


def commit_files(
    api: HfApi, repo_id: str, files: Mapping[str, bytes], present: Collection[str], **options: Any
) -> CommitInfo:
    """`present` names the repo's files. The client makes no commit if nothing would change."""
    outdated = [name for name in present if name.split("/")[0] in OUTDATED and name not in files]
    operations: list[Any] = [CommitOperationAdd(name, content) for name, content in files.items()]
    operations += [CommitOperationDelete(name) for name in outdated]
    return api.create_commit(repo_id, operations, **options)


def push_files(
    files: Mapping[str, bytes],
    repo_id: str,
    *,
    private: bool | None = None,
    token: str | bool | None = None,
    revision: str | None = None,
    create_pr: bool = False,
    commit_message: str | None = None,
    commit_description: str | None = None,
    **_for_models: Any,
) -> CommitInfo:
    api = HfApi(token=token)
    repo_id = api.create_repo(repo_id, private=private is not False, exist_ok=True).repo_id
    if revision is not None and not create_pr and not revision.startswith("refs/pr/"):
        api.create_branch(repo_id, branch=revision, exist_ok=True)
    return commit_files(
        api,
        repo_id,
        files,
        api.list_repo_files(repo_id, revision=revision),
        commit_message=commit_message or "Upload tokenizer",
        commit_description=commit_description,
        revision=revision,
        create_pr=create_pr,
    )
