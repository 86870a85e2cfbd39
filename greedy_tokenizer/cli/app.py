"""Lists the commands, runs one, and turns whatever it raises into one line and an exit code."""

import os
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from ..support.terminal import note, one_line
from ..version import __version__
from .compare import compare
from .count import count
from .decode import decode
from .encode import encode
from .export import export
from .messages import with_flags
from .mock import mock
from .parsing import BareModelOption, DashedArguments
from .publish import publish
from .show import show
from .train import train
from .vocab import vocab

PROGRAM = "greedy-tokenizer"
COMMANDS: list[Callable[..., None]] = [
    mock,
    train,
    show,
    decode,
    count,
    vocab,
    compare,
    encode,
    export,
    publish,
]
_OWN_PARSERS: dict[object, type[TyperCommand]] = {
    show: DashedArguments,
    decode: DashedArguments,
    compare: BareModelOption,
}


def _print_version(wanted: bool) -> None:
    if wanted:
        print(PROGRAM, __version__)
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

    def worded(problem: object) -> str:
        return with_flags(one_line(problem), group.commands, context and context.invoked_subcommand)

    try:
        # Not `app()`, which exits with 1 at a closed pipe and says "Aborted!" at an EOFError.
        context = group.make_context(PROGRAM, list(sys.argv[1:] if argv is None else argv))
        with context, warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(f"warning: {worded(message)}")
            group.invoke(context)
        sys.stdout.flush()
    except typer.Exit as request:
        return request.exit_code
    except typer.TyperException as error:
        return _fail(f"{error.format_message()} (see --help)", error.exit_code)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # Python flushes standard output once more at exit, and would print this error again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception as error:
        return _fail(worded(error), 1)
    return 0


def _fail(message: str, code: int) -> int:
    print(f"{PROGRAM}: error: {one_line(message)}", file=sys.stderr)
    return code
