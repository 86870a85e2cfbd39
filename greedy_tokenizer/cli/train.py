"""`greedy-tokenizer train`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from rich.console import Console
from rich.progress import Progress
from typer import Option

from ..support.terminal import note, visible
from ..support.threads import limit_threads
from . import options
from . import token_options as tokens


def train(
    inputs: options.Inputs,
    vocab_size: Annotated[
        int, Option(metavar="N", help="The number of ids, with the bytes and special tokens.")
    ],
    output: Annotated[Path, Option(metavar="DIR", help="The folder to save the tokenizer in.")],
    base: Annotated[
        str | None,
        Option(metavar="TOKENIZER", help="A greedy tokenizer to extend. Its ids stay as they are."),
    ] = None,
    column: options.Column = "text",
    lines: options.Lines = False,
    format: options.Format = None,
    skip_bad_rows: options.SkipBadRows = False,
    bos_token: tokens.BosToken = None,
    eos_token: tokens.EosToken = None,
    unk_token: tokens.UnkToken = None,
    pad_token: tokens.PadToken = None,
    sep_token: tokens.SepToken = None,
    cls_token: tokens.ClsToken = None,
    mask_token: tokens.MaskToken = None,
    special_tokens: tokens.SpecialTokens = None,
    chat_template: tokens.ChatTemplate = None,
    sample_bytes: Annotated[
        int | None, Option(metavar="N", help="Of more text, use a sample. By default, 200 MB.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="Decides the sample and what is held out.")] = 0,
    threads: options.Threads = None,
    force: options.Force = False,
) -> None:
    """Train a greedy tokenizer on a corpus, or add tokens to one."""
    limit_threads(threads)

    from ..corpus.documents import read_documents
    from ..training.sampling import SAMPLE_BYTES
    from ..training.summary import summary
    from ..training.texts import stream_of_utf8
    from ..training.trainer import train_on_stream

    settings = tokens.token_settings(
        special_tokens,
        chat_template,
        bos_token=bos_token,
        eos_token=eos_token,
        unk_token=unk_token,
        pad_token=pad_token,
        sep_token=sep_token,
        cls_token=cls_token,
        mask_token=mask_token,
    )
    _check_folder(output, force)
    base_tokenizer = None if base is None else _open_base(base)
    size, batches = read_documents(inputs, column, lines, format, skip_bad_rows)

    with Progress(console=Console(stderr=True), disable=not sys.stderr.isatty()) as bars:
        reading, learning = bars.add_task("reading", total=size), bars.add_task("learning", total=1)

        def stream() -> Iterator[bytes]:
            for batch in batches:
                yield from stream_of_utf8(batch.texts)
                bars.advance(reading, batch.size)

        trained = train_on_stream(
            stream(),
            vocab_size,
            base_tokenizer,
            SAMPLE_BYTES if sample_bytes is None else sample_bytes,
            seed,
            settings,
            lambda share: bars.update(learning, completed=share),
        )

    trained.tokenizer.save_pretrained(output)
    for message in trained.notes:
        note(message)
    print(visible(f"Saved a greedy tokenizer with {len(trained.tokenizer):,} ids in {output}"))
    for name, value in summary(trained, base_tokenizer).items():
        print(f"{name:17}{value}")


def _open_base(name: str) -> Any:
    """With its repo's licence and privacy, which publishing the result has to respect."""
    from ..opening.tokenizer import open_greedy
    from ..sources.origin import remember_origin

    base = open_greedy(name, None, False)
    remember_origin(base, base, name, None)
    return base


def _check_folder(folder: Path, force: bool) -> None:
    """Refuses a bad output folder before the corpus is read, which can take hours."""
    from ..storage.folders import check_not_a_file, replaced_names

    check_not_a_file(next(path for path in (folder, *folder.absolute().parents) if path.exists()))
    if not force and (at_risk := replaced_names(folder)):
        raise FileExistsError(
            f"{folder} already has a tokenizer ({max(at_risk)}). Choose another folder, or pass "
            "--force to overwrite."
        )
