"""Decides whether a repo may be written to, and makes its one commit."""

from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import HfApi
from huggingface_hub.errors import RepositoryNotFoundError

from ..storage.hub import commit_files
from ..storage.pushing import CARD_FILE
from .card import SIGNATURE
from .config import Entry
from .origin import Origin


@dataclass(frozen=True)
class Target:
    """A repo as it is before we publish to it."""

    id: str
    commit: str | None = None
    files: frozenset[str] = frozenset()
    is_private: bool | None = None  # None: it does not exist
    is_ours: bool = True


def look_at(api: HfApi, repo_id: str) -> Target:
    try:
        info = api.model_info(repo_id)
    except RepositoryNotFoundError:
        return Target(repo_id)
    files = frozenset(api.list_repo_files(repo_id, revision=info.sha)) - {".gitattributes"}
    is_ours = not files
    if CARD_FILE in files:
        card = Path(api.hf_hub_download(repo_id, CARD_FILE, revision=info.sha))
        is_ours = SIGNATURE.encode() in card.read_bytes()
    return Target(repo_id, info.sha, files, bool(info.private), is_ours)


def check_allowed(target: Target, entry: Entry, origin: Origin, may_replace: bool) -> None:
    if not target.is_ours and not may_replace:
        raise ValueError(
            "the repo exists, and this command did not publish it. Choose another id, or pass "
            "--create-pr to propose a new tokenizer for it, or --force to replace its tokenizer."
        )
    if target.is_private is False and entry.visibility != "public":
        if entry.visibility == "private":
            raise ValueError(
                'the entry says "private", but the repo is public. Change one of them.'
            )
        if origin.is_restricted:
            raise ValueError(
                "the source is gated or private, and the repo is public. If that is what you "
                'want, say visibility = "public".'
            )


def upload(
    api: HfApi, target: Target, entry: Entry, files: dict[str, bytes], create_pr: bool
) -> str:
    """Returns what to tell the user."""
    if target.is_private is None:
        # Without `exist_ok`: a repo that we could not see has not been checked.
        api.create_repo(target.id, private=entry.visibility != "public")
    if not target.is_ours:
        files = {name: content for name, content in files.items() if name != CARD_FILE}
    commit = commit_files(
        api,
        target.id,
        files,
        target.files,
        commit_message="Publish the greedy tokenizer",
        create_pr=create_pr,
        parent_commit=target.commit,
    )
    if commit.oid == target.commit:
        outcome = f"unchanged {api.endpoint}/{target.id}"
    else:
        outcome = (
            f"proposed {commit.pr_url}" if create_pr else f"published {api.endpoint}/{target.id}"
        )
    still_private = target.is_private and entry.visibility == "public"
    remark = " (still private: change that in the repo's settings)" if still_private else ""
    return f"{outcome} revision={commit.oid}{remark}"
