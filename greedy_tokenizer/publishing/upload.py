"""Decides whether a repo may be written to, and makes its one commit."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from huggingface_hub import HfApi
from huggingface_hub.errors import RepositoryNotFoundError

from ..storage.folders import other_tokenizer_files
from ..storage.hub import commit_files
from ..storage.pushing import CARD_FILE
from .card import SIGNATURE
from .config import Entry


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


def check_replaceable(target: Target) -> None:
    others = ", ".join(other_tokenizer_files(target.files))
    if others or not target.is_ours:
        problem = "has another tokenizer" if target.is_ours else "this command did not publish it"
        raise ValueError(
            f"the repo exists, and {problem}. Choose another id, or pass --create-pr to propose a "
            "new tokenizer for it, or --force to replace its tokenizer."
            + (f" Both delete {others}, or some runtimes would go on reading that." * bool(others))
        )


def check_visibility(target: Target, entry: Entry, origin: Mapping[str, Any]) -> None:
    if target.is_private is not False or entry.visibility == "public":
        return
    if entry.visibility == "private":
        raise ValueError('you asked for "private", but the repo is public. Change one of them.')
    # Only a source on the Hub has a commit. It counts as restricted until the Hub says otherwise.
    if origin.get("restricted", "commit" in origin):
        cause = "is" if "restricted" in origin else "cannot be looked up, so it may be"
        raise ValueError(
            f"the source {cause} gated or private, and the repo is public. If that is what you "
            'want, pass --public or, in a list, say visibility = "public".'
        )


def upload(
    api: HfApi, target: Target, entry: Entry, files: dict[str, bytes], create_pr: bool
) -> str:
    """Returns what to tell the user."""
    if target.is_private is None:
        # No `exist_ok`: if the repo does exist, it was hidden from our checks, so this must fail.
        api.create_repo(target.id, private=entry.visibility != "public")
    if not target.is_ours:
        files = {name: content for name, content in files.items() if name != CARD_FILE}
    others = other_tokenizer_files(target.files)
    commit = commit_files(
        api,
        target.id,
        files,
        target.files,
        also_delete=others,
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
    if others:
        remark += f" (without the earlier tokenizer's {', '.join(others)})"
    return f"{outcome} revision={commit.oid}{remark}"
