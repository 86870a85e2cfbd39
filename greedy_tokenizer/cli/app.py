"""The `greedy-tokenizer` command. Each job is imported when it runs, so `--help` is instant."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from ..console.terminal import one_line

_SOURCE = "a Hub id, a folder or a vocabulary file"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {one_line(message)} (see --help)\n")


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive integer")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="greedy-tokenizer", description="Tokenize by the longest match.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, module: str, summary: str, source: str = "") -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary)
        sub.set_defaults(module=module)
        if source:
            sub.add_argument("source", metavar=source, help=_SOURCE)
            sub.add_argument("--revision", help="a branch, tag or commit of the Hub repo")
            sub.add_argument(
                "--trust-remote-code", action="store_true", help="let the source run its own code"
            )
        return sub

    mock = command("mock", "cli.mock", "Save a greedy version of a tokenizer.", "SOURCE")
    mock.add_argument("out_dir", metavar="OUT_DIR", type=Path)
    mock.add_argument(
        "--keep-word-boundaries", action="store_true", help="match inside the source's words"
    )
    mock.add_argument(
        "--add-prefix-space",
        action=argparse.BooleanOptionalAction,
        help="put a space before each text (default: as the source does)",
    )
    mock.add_argument(
        "--no-substitute-space",
        dest="substitute_space",
        action="store_false",
        help="keep SentencePiece's spelling of spaces",
    )
    mock.add_argument(
        "--force", "--overwrite", action="store_true", help="replace a tokenizer in OUT_DIR"
    )

    show = command("show", "cli.show", "Print a text's tokens and their ids.", "TOKENIZER")
    show.add_argument(
        "text", metavar="TEXT", nargs="?", default="-", help="default: standard input"
    )
    show.add_argument(
        "--no-special-tokens", action="store_true", help="leave out BOS, EOS and the like"
    )
    show.add_argument("--json", action="store_true", help="print JSON, for scripts")

    compare = command(
        "compare", "comparing.run", "Show what going greedy costs on your text.", "SOURCE"
    )
    compare.add_argument("files", metavar="FILE", nargs="+", type=Path, help="UTF-8 text")
    compare.add_argument(
        "--model",
        nargs="?",
        const="",
        help="add bits per byte under this causal model (default: SOURCE)",
    )
    compare.add_argument(
        "--model-bytes",
        type=_positive,
        default=20_000,
        metavar="N",
        help="how much of each file the model reads (default: %(default)s)",
    )
    compare.add_argument("--json", action="store_true", help="print JSON, for scripts")

    publish = command("publish", "publishing.run", "Publish the repos in a list to the Hub.")
    publish.add_argument("config", metavar="CONFIG", type=Path, help="a TOML list of repos")
    publish.add_argument(
        "--only", metavar="NAME", action="append", help="just this repo; can be repeated"
    )
    publish.add_argument("--namespace", help="a user or organization (default: who is logged in)")
    publish.add_argument(
        "--dry-run", metavar="DIR", type=Path, help="write the repos here and upload nothing"
    )
    publish.add_argument(
        "--create-pr", action="store_true", help="open pull requests instead of committing"
    )
    publish.add_argument(
        "--force",
        "--overwrite",
        action="store_true",
        help="replace the tokenizer of repos that this command did not publish",
    )

    encode = command(
        "encode", "corpus.run", "Tokenize a corpus into .bin and .idx files.", "TOKENIZER"
    )
    encode.add_argument(
        "inputs",
        metavar="INPUT",
        nargs="+",
        help="text, JSON Lines or Parquet: files, folders or globs",
    )
    encode.add_argument("--output", metavar="PREFIX", type=Path, required=True)
    encode.add_argument(
        "--column", default="text", help="the field with the text (default: %(default)s)"
    )
    encode.add_argument(
        "--lines",
        action="store_true",
        help="each line of a text file is a document, not the whole file",
    )
    ending = encode.add_mutually_exclusive_group()
    ending.add_argument(
        "--eos-token",
        metavar="TOKEN",
        help="what ends a document (default: the tokenizer's eos_token)",
    )
    ending.add_argument("--no-eos", action="store_true", help="put nothing after a document")
    encode.add_argument(
        "--parse-special-tokens",
        action="store_true",
        help="read text that spells a special token as that token",
    )
    encode.add_argument(
        "--ray", metavar="ADDRESS", help="run on this Ray cluster; 'local' starts one"
    )
    encode.add_argument("--threads", type=_positive, metavar="N", help="default: one for each core")
    encode.add_argument(
        "--shard-bytes",
        type=_positive,
        default=1 << 25,
        metavar="N",
        help="input for each shard (default: %(default)s)",
    )
    encode.add_argument(
        "--force", "--overwrite", action="store_true", help="replace existing output"
    )
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(argv)
    for name in "TRANSFORMERS_VERBOSITY", "HF_HUB_VERBOSITY":
        os.environ.setdefault(name, "error")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    try:
        return import_module(f"greedy_tokenizer.{args.module}").run(args) or 0
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(
            os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno()
        )  # or Python complains at exit
        return 141
    except Exception as error:
        print(f"greedy-tokenizer: error: {one_line(error)}", file=sys.stderr)
        return 1
