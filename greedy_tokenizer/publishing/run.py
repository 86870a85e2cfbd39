"""Publishes each repo, and goes on when one fails."""

import sys
from pathlib import Path

from huggingface_hub import HfApi, get_token
from huggingface_hub.utils import validate_repo_id

from ..storage.folders import other_tokenizer_files, save_folder
from ..storage.hub import causes, http_status
from ..storage.pushing import CARD_FILE
from ..support.terminal import one_line
from .build import build_repo, make_tokenizer
from .card import SIGNATURE
from .config import Entry
from .upload import check_replaceable, check_visibility, look_at, upload

_AGAIN = "Run the command again to finish."
_ADVICE = {
    401: "the Hub did not accept the login (401). Run `hf auth login`, or check HF_TOKEN.",
    403: "the Hub denied access (403). The token must read the source and write the repo.",
    429: f"the Hub is limiting requests (429). Wait a while. {_AGAIN}",
}


def publish_all(
    entries: list[Entry], namespace: str | None, dry_run: Path | None, create_pr: bool, force: bool
) -> int:
    """Prints the outcome for each repo, and returns the exit code."""
    api = HfApi()
    if namespace:
        validate_repo_id(f"{namespace}/name")
    if dry_run is None:
        if not get_token():
            raise ValueError("you are not logged in. Run `hf auth login`, or set HF_TOKEN.")
        if not namespace and any("/" not in entry.id for entry in entries):
            try:
                namespace = api.whoami()["name"]
            except Exception as error:
                raise ValueError(_described(error)) from None

    failures = 0
    for entry in entries:
        repo_id = entry.id if "/" in entry.id else f"{namespace or 'your-namespace'}/{entry.id}"
        try:
            if dry_run is None:
                outcome = _publish(api, repo_id, entry, create_pr, force)
            else:
                outcome = _write(repo_id, entry, dry_run / entry.name, force)
        except Exception as error:
            failures += 1
            print(one_line(f"{repo_id}: failed: {_described(error)}"), file=sys.stderr)
        else:
            print(one_line(f"{repo_id}: {outcome}"), flush=True)
    return 1 if failures else 0


def _publish(api: HfApi, repo_id: str, entry: Entry, create_pr: bool, force: bool) -> str:
    target = look_at(api, repo_id)
    if not (force or create_pr):
        check_replaceable(target)
    tokenizer = make_tokenizer(entry)
    check_visibility(target, entry, tokenizer.origin or {})
    return upload(api, target, entry, build_repo(repo_id, entry, tokenizer), create_pr)


def _write(repo_id: str, entry: Entry, folder: Path, force: bool) -> str:
    others = other_tokenizer_files([path.name for path in folder.glob("*") if path.is_file()])
    if not force and (others or not _is_empty_or_ours(folder)):
        raise FileExistsError(f"{folder} holds other files. Choose another DIR, or pass --force.")
    save_folder(folder, build_repo(repo_id, entry, make_tokenizer(entry)), also_delete=others)
    return f"wrote {folder}" + (f", without {', '.join(others)}" if others else "")


def _is_empty_or_ours(folder: Path) -> bool:
    card = folder / CARD_FILE
    return SIGNATURE.encode() in card.read_bytes() if card.is_file() else not any(folder.glob("*"))


def _described(error: BaseException) -> str:
    message, status = str(error), http_status(error)
    # By name, because the client's HTTP library differs between its versions.
    kinds = {kind.__name__ for cause in causes(error) for kind in type(cause).__mro__}
    if status in _ADVICE or status >= 500:
        message = _ADVICE.get(status, f"the Hub failed ({status}). {_AGAIN}")
    elif kinds & {"TransportError", "ConnectionError", "ChunkedEncodingError", "Timeout"}:
        message = f"the connection to the Hub failed ({type(error).__name__}). {_AGAIN}"
    token = get_token()
    return (message.replace(token, "<token>") if token else message).replace(str(Path.home()), "~")
