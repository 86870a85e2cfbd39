"""`greedy-tokenizer publish`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Exit, Option


def publish(
    path: Annotated[
        Path, Argument(metavar="FOLDER|LIST", help="A greedy tokenizer, or a TOML list of repos.")
    ],
    repo_id: Annotated[
        str | None, Argument(metavar="[REPO_ID]", help="For a FOLDER: name, or namespace/name.")
    ] = None,
    public: Annotated[
        bool | None,
        Option("--public/--private", help="For a FOLDER. By default, a new repo is private."),
    ] = None,
    license: Annotated[
        str | None, Option(metavar="ID", help="For a FOLDER. By default, its source's licence.")
    ] = None,
    description: Annotated[
        str | None, Option(metavar="TEXT", help="For a FOLDER: the card's first paragraphs.")
    ] = None,
    only: Annotated[
        list[str] | None, Option(metavar="NAME", help="Just this repo of a LIST. Can be repeated.")
    ] = None,
    namespace: Annotated[
        str | None,
        Option(metavar="NAME", help="A user or organization. By default, who is logged in."),
    ] = None,
    dry_run: Annotated[
        Path | None, Option(metavar="DIR", help="Write the repos here and upload nothing.")
    ] = None,
    create_pr: Annotated[
        bool, Option("--create-pr", help="Open pull requests instead of committing.")
    ] = False,
    force: Annotated[
        bool,
        Option(
            "--force",
            "--overwrite",
            help="Replace the tokenizer of repos that this command did not publish.",
        ),
    ] = False,
) -> None:
    """Publish a tokenizer, or a list of them, to the Hub."""
    visibility = None if public is None else "public" if public else "private"
    keys = {"visibility": visibility, "license": license, "description": description}
    keys = {key: value for key, value in keys.items() if value is not None}
    if repo_id is None and path.is_dir():
        raise BadParameter(f"{path} is a folder, so a REPO_ID has to follow it.")
    if repo_id is None and keys:
        raise BadParameter(f"set the {min(keys)} of a LIST's repos in the list.")
    if repo_id is not None and (only or path.suffix.lower() == ".toml"):
        raise BadParameter("a LIST takes no REPO_ID, and only a LIST takes --only.")

    from ..publishing.config import entry_for_folder, read_entries
    from ..publishing.run import publish_all

    entries = (
        [entry_for_folder(path, repo_id, keys)]
        if repo_id is not None
        else read_entries(path, only or ())
    )
    raise Exit(publish_all(entries, namespace, dry_run, create_pr, force))
