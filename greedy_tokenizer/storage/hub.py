"""Commits a tokenizer's files to the Hub, and finds what the Hub answered behind an error."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from huggingface_hub import CommitInfo, CommitOperationAdd, CommitOperationDelete, HfApi
from huggingface_hub.errors import HfHubHTTPError

from .folders import outdated_names


def commit_files(
    api: HfApi,
    repo_id: str,
    files: Mapping[str, bytes],
    present: Collection[str],
    also_delete: Collection[str] = (),
    **options: Any,
) -> CommitInfo:
    """`present` names the repo's files. The client makes no commit if nothing would change."""
    operations: list[Any] = [CommitOperationAdd(name, content) for name, content in files.items()]
    operations += map(CommitOperationDelete, [*outdated_names(present, files), *also_delete])
    return api.create_commit(repo_id, operations, **options)


def commit_to_branch(
    repo_id: str,
    files: Mapping[str, bytes],
    *,
    token: str | bool | None,
    revision: str | None,
    create_pr: bool,
    commit_message: str | None,
    commit_description: str | None,
) -> CommitInfo:
    api = HfApi(token=token)
    if revision is not None and not revision.startswith("refs/pr/"):
        try:
            api.create_branch(repo_id, branch=revision, exist_ok=True)
        except HfHubHTTPError as error:
            # A pull request needs no right to write, if its branch is there already.
            if not (create_pr and error.response.status_code == 403):
                raise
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


def causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__


def http_status(error: BaseException) -> int:
    """Of the response behind an error, however deeply transformers has wrapped it; else 0."""
    responses = (getattr(cause, "response", None) for cause in causes(error))
    return next((response.status_code for response in responses if response is not None), 0)
