"""`greedy-tokenizer publish`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option


def publish(
    config: Annotated[Path, Argument(metavar="CONFIG", help="A TOML list of repos.")],
    only: Annotated[
        list[str] | None, Option(metavar="NAME", help="Just this repo. Can be repeated.")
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
    """Publish the repos in a list to the Hub."""
    from ..publishing.run import publish_list

    code = publish_list(
        config,
        only=only or (),
        namespace=namespace,
        dry_run=dry_run,
        create_pr=create_pr,
        force=force,
    )
    raise Exit(code)
