"""The arguments and options that several commands share."""

from typing import Annotated

from typer import Argument, Option

_OPENS = "A Hub id, a folder or a vocabulary file."

Source = Annotated[str, Argument(metavar="SOURCE", help=_OPENS)]
Tokenizer = Annotated[str, Argument(metavar="TOKENIZER", help=_OPENS)]
Revision = Annotated[
    str | None, Option("--revision", metavar="NAME", help="A branch, tag or commit on the Hub.")
]
TrustRemoteCode = Annotated[
    bool, Option("--trust-remote-code", help="Let the source run its own code.")
]
Force = Annotated[bool, Option("--force", "--overwrite", help="Replace what is already there.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON, for scripts.")]

Inputs = Annotated[list[str], Argument(metavar="INPUT", help="Files, folders or globs.")]
Column = Annotated[
    str, Option("--column", metavar="NAME", help="The field or column with the text.")
]
Lines = Annotated[
    bool, Option("--lines", help="Each line of a text file is a document, not the whole file.")
]
Format = Annotated[
    str | None,
    Option(
        "--format",
        metavar="NAME",
        help="Such as text, jsonl, json, csv or tsv. By default, what each file's name says.",
    ),
]
Threads = Annotated[int | None, Option(min=1, metavar="N", help="By default, one for each core.")]
SkipBadRows = Annotated[
    bool, Option("--skip-bad-rows", help="Skip and count rows that have no readable text.")
]
