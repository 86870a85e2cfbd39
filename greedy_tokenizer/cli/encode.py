"""`greedy-tokenizer encode`."""

from argparse import Namespace
from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

from . import options
from .token_options import token_text


def encode(
    source: options.Tokenizer,
    inputs: options.Inputs,
    output: Annotated[Path, Option(metavar="PREFIX", help="Write PREFIX.bin and PREFIX.idx.")],
    column: options.Column = "text",
    lines: options.Lines = False,
    eos_token: Annotated[
        str | None,
        Option(
            metavar="TOKEN",
            parser=token_text,
            help=r"The token after each document, such as '\n\n'. By default, the tokenizer's.",
        ),
    ] = None,
    no_eos: Annotated[bool, Option("--no-eos", help="Put nothing after a document.")] = False,
    parse_special_tokens: Annotated[
        bool,
        Option("--parse-special-tokens", help="Read text that spells a special token as that."),
    ] = False,
    ray: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Ray cluster; 'local' starts one.")
    ] = None,
    threads: Annotated[
        int | None, Option(min=1, metavar="N", help="By default, one for each core.")
    ] = None,
    shard_bytes: Annotated[int, Option(min=1, metavar="N", help="Input for each shard.")] = 1 << 25,
    revision: options.Revision = None,
    trust_remote_code: options.TrustRemoteCode = False,
    force: options.Force = False,
) -> None:
    """Tokenize a corpus into .bin and .idx files."""
    if no_eos and eos_token is not None:
        raise BadParameter("--eos-token and --no-eos exclude each other.")
    arguments = Namespace(**locals())
    from ..corpus.run import run

    run(arguments)
