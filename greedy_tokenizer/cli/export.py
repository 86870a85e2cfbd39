"""`greedy-tokenizer export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from ..exporting import TARGETS
from ..support.terminal import note, visible
from . import options


def _target(typed: str) -> str:
    if typed.lower() not in TARGETS:
        raise BadParameter(f"{typed!r} is not one of {', '.join(TARGETS)}.")
    return typed.lower()


def export(
    source: options.Tokenizer,
    out: Annotated[Path, Argument(metavar="OUT", help="The file or folder to write.")],
    target: Annotated[
        str, Option("--to", parser=_target, metavar="TARGET", help=f"{', '.join(TARGETS)}.")
    ],
    model: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            exists=True,
            dir_okay=False,
            help="With gguf: copy this GGUF model, and replace its tokenizer.",
        ),
    ] = None,
    no_bos_eos: Annotated[
        bool,
        Option("--no-bos-eos", help="Export even if the target will not add BOS and EOS to texts."),
    ] = False,
    force: options.Force = False,
    revision: options.Revision = None,
    trust_remote_code: options.TrustRemoteCode = False,
) -> None:
    """Write a tokenizer for RWKV's tools, llama.cpp or transformers.js."""
    if model and target != "gguf":
        raise BadParameter("--model goes with --to gguf only.")
    if out.exists() and Path(source).exists() and out.samefile(source):
        raise BadParameter("OUT is the tokenizer itself, which the export would destroy.")

    from ..exporting.job import ExportJob
    from ..exporting.run import export_to
    from ..opening.tokenizer import open_greedy

    job = ExportJob(open_greedy(source, revision, trust_remote_code), target, model, not no_bos_eos)
    export_to(out, job, force)
    for remark in job.notes:
        note(remark)
    print(visible(f"Exported {len(job.tokenizer):,} ids for {target} to {out}"))
