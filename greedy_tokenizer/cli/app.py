"""Lists the commands, runs one, and turns whatever it raises into one line and an exit code."""

import os
import sys
from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from ..console.terminal import one_line
from .compare import CompareCommand, compare
from .encode import encode
from .messages import with_flags
from .mock import mock
from .publish import publish
from .show import ShowCommand, show

PROGRAM = "greedy-tokenizer"
COMMANDS: list[Callable[..., None]] = [mock, show, compare, encode, publish]
_OWN_PARSERS: dict[object, type[TyperCommand]] = {show: ShowCommand, compare: CompareCommand}


def _print_version(wanted: bool) -> None:
    if wanted:
        print(PROGRAM, version(PROGRAM))
        raise typer.Exit


def _program(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Tokenize by the longest match."""


def _command_group() -> Any:
    app = typer.Typer(
        callback=_program,
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    for command in COMMANDS:
        app.command(cls=_OWN_PARSERS.get(command))(command)
    return typer.main.get_command(app)


def main(argv: Sequence[str] | None = None) -> int:
    for name in "TRANSFORMERS_VERBOSITY", "HF_HUB_VERBOSITY":
        os.environ.setdefault(name, "error")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    group, context = _command_group(), None
    try:
        # Not `app()`, which has its own ideas about closed pipes and files that end too soon.
        with group.make_context(PROGRAM, list(sys.argv[1:] if argv is None else argv)) as context:
            group.invoke(context)
        sys.stdout.flush()
    except typer.Exit as request:
        return request.exit_code
    except typer.TyperException as error:
        return _fail(f"{error.format_message()} (see --help)", error.exit_code)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # Or else Python complains when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception as error:
        running = context and context.invoked_subcommand
        return _fail(with_flags(one_line(error), group.commands, running), 1)
    return 0


def _fail(message: str, code: int) -> int:
    print(f"{PROGRAM}: error: {one_line(message)}", file=sys.stderr)
    return code
