"""Runs the whole job, and reports on it."""

import hashlib
import json
import os
from argparse import Namespace
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

from ..console.opening import open_greedy
from ..console.terminal import byte_progress, note, visible
from ..support.threads import in_turns, thread_count
from .inputs import Shard, find_files, plan_shards
from .output import Output
from .shards import EncodedShard, Recipe, encode_shard

_MAX_READERS = 8  # each holds a few blocks, and more would only wait for the matching threads


def run(args: Namespace) -> None:
    if args.threads:
        os.environ["RAYON_NUM_THREADS"] = str(args.threads)
    if args.output.is_dir():
        raise IsADirectoryError(
            f"{args.output} is a folder. --output is a prefix, such as {args.output / 'corpus'}"
        )
    files = find_files(args.inputs)
    stamps = _stamps(files)
    shards = plan_shards(files, args.shard_bytes, args.lines, args.column)
    tokenizer = open_greedy(args.source, args.revision, args.trust_remote_code)
    recipe = Recipe(tokenizer, args.column, _eos_id(tokenizer, args), not args.parse_special_tokens)
    job = [
        tokenizer.engine.definition.to_json(),
        recipe.column,
        recipe.eos_id,
        recipe.split_special_tokens,
        stamps,
        shards,
    ]

    output = Output(args.output, recipe.dtype)
    with output.locked():
        if output.start(hashlib.sha256(json.dumps(job).encode()).hexdigest(), args.force):
            note(
                "The inputs, tokenizer or options differ from the interrupted run's: starting over."
            )
        if output.shards_done:
            note(f"Resuming after {output.shards_done:,} of {len(shards):,} shards.")
        tokenizer.encode_arrays(["", ""])  # builds the tables once, not in each thread
        earlier, start = output.totals.text_bytes, perf_counter()
        _encode(recipe, shards, output, args.ray)
        if _stamps(files) != stamps:
            raise ValueError("an input changed while it was being read. Run the command again.")
        if not output.totals.documents:
            raise ValueError("the inputs have no documents")
        output.finish()

    documents, tokens, size, unknown = output.totals
    print(visible(f"Wrote {output.bin} ({recipe.dtype.name}) and {output.idx.name}"))
    print(f"documents        {documents:,}")
    print(f"tokens           {tokens:,}")
    print(f"bytes per token  {size / max(tokens, 1):.3f}")
    print(f"unknown rate     {unknown / max(tokens, 1):.4%}")
    print(f"MB/s of text     {(size - earlier) / (perf_counter() - start) / 1e6:.1f}")


def _stamps(files: Sequence[Path]) -> list[tuple[int, int]]:
    return [(status.st_size, status.st_mtime_ns) for status in map(os.stat, files)]


def _eos_id(tokenizer: Any, args: Namespace) -> int | None:
    if args.no_eos:
        return None
    token = args.eos_token or tokenizer.eos_token
    if token is None:
        raise ValueError(
            "the tokenizer has no end-of-text token. Pass --eos-token TOKEN or --no-eos."
        )
    if (token_id := tokenizer.engine.definition.id_of(token)) is None:
        raise ValueError(f"the end-of-text token {token!r} is not in the vocabulary")
    return int(token_id)


def _encode(recipe: Recipe, shards: list[Shard], output: Output, ray_address: str | None) -> None:
    sizes = [sum(span.size for span in shard) for shard in shards]
    left = shards[output.shards_done :]
    with byte_progress("encoding", sum(sizes), sum(sizes[: output.shards_done])) as advance:

        def collect(shard: Shard, result: EncodedShard) -> None:
            output.append(result)
            advance(sum(span.size for span in shard))

        if ray_address is None:
            work = partial(encode_shard, recipe, output.scratch)
            # One thread more than there are cores, because one is often waiting for the disk.
            in_turns(left, work, collect, min(thread_count() + 1, _MAX_READERS), "shards")
        else:
            from .on_ray import connected, encode_on_ray

            with connected(ray_address, thread_count()):
                for shard, result in zip(
                    left, encode_on_ray(recipe, output.scratch, left), strict=True
                ):
                    collect(shard, result)
