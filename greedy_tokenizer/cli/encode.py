"""`greedy-tokenizer encode`."""

from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

from ..support.threads import limit_threads
from . import options
from .token_options import token_text

ParseSpecialTokens = Annotated[
    bool, Option("--parse-special-tokens", help="Read text that spells a special token as that.")
]
_RAY_SHARD_BYTES = 1 << 25  # larger than on threads, as starting a task takes longer


def encode(
    source: options.Tokenizer,
    inputs: options.Inputs,
    output: Annotated[Path, Option(metavar="PREFIX", help="Write PREFIX.bin and PREFIX.idx.")],
    column: options.Column = "text",
    lines: options.Lines = False,
    format: options.Format = None,
    skip_bad_rows: options.SkipBadRows = False,
    eos_token: Annotated[
        str | None,
        Option(
            metavar="TOKEN",
            parser=token_text,
            help=r"The token after each document, such as '\n\n'. By default, the tokenizer's.",
        ),
    ] = None,
    no_eos: Annotated[bool, Option("--no-eos", help="Put nothing after a document.")] = False,
    parse_special_tokens: ParseSpecialTokens = False,
    context_length: Annotated[
        int | None, Option(min=1, metavar="N", help="Print RWKV-LM's magic_prime for this length.")
    ] = None,
    ray: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Ray cluster; 'local' starts one.")
    ] = None,
    threads: options.Threads = None,
    shard_bytes: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Input for each shard. By default 4 MiB, or 32 on Ray."),
    ] = None,
    revision: options.Revision = None,
    trust_remote_code: options.TrustRemoteCode = False,
    force: options.Force = False,
) -> None:
    """Tokenize a corpus into .bin and .idx files."""
    if no_eos and eos_token is not None:
        raise BadParameter("--eos-token and --no-eos exclude each other.")
    if output.is_dir():
        raise ValueError(f"{output} is a folder. --output is a prefix, such as {output / 'corpus'}")
    limit_threads(threads)

    from ..corpus.documents import find_spans
    from ..corpus.encoders import GreedyEncoder
    from ..corpus.run import encode_corpus, ending_id, report
    from ..corpus.shards import SHARD_BYTES, group_spans
    from ..opening.tokenizer import open_greedy

    shard_bytes = shard_bytes or (SHARD_BYTES if ray is None else _RAY_SHARD_BYTES)
    shards = group_spans(find_spans(inputs, column, lines, format, shard_bytes), shard_bytes)
    tokenizer = open_greedy(source, revision, trust_remote_code)
    eos_id = None if no_eos else ending_id(tokenizer, eos_token)
    encoder = GreedyEncoder(tokenizer, not parse_special_tokens, eos_id)
    written, speed = encode_corpus(encoder, column, skip_bad_rows, shards, output, ray, force)
    report(written, speed, context_length)
