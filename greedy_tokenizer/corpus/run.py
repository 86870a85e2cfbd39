"""Encodes a whole corpus into its output files, and prints the summary."""

import hashlib
import json
import os
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from math import isqrt
from pathlib import Path
from time import perf_counter

from ..classes.fast import GreedyTokenizerFast
from ..support.terminal import byte_progress, note, visible
from ..support.threads import thread_count, work_in_order
from ..version import __version__
from .encoders import GreedyEncoder
from .formats.base import Span
from .output import Output
from .shards import EncodedShard, Recipe, Shard, on_threads, size_of, spool_shard


def ending_id(tokenizer: GreedyTokenizerFast, text: str | None) -> int:
    """The id that follows each document: of the token with this text, or else of `eos_token`."""
    if text is None:
        if tokenizer.eos_token_id is None:
            raise ValueError(
                "the tokenizer has no end-of-text token. Pass --eos-token TOKEN or --no-eos."
            )
        return int(tokenizer.eos_token_id)
    if (token_id := tokenizer.engine.definition.id_of_text(text)) is None:
        raise ValueError(f"--eos-token {text!r} is not one token of the vocabulary")
    return token_id


def encode_corpus(
    encoder: GreedyEncoder,
    column: str,
    skip_bad_rows: bool,
    shards: list[Shard],
    prefix: Path,
    ray_address: str | None,
    force: bool,
) -> tuple[Output, float]:
    """Also gives the bytes of text that this run encoded in a second."""
    spans = [span for shard in shards for span in shard]
    stamps = _stamps(spans)
    definition = encoder.tokenizer.engine.definition.to_json()
    options = column, encoder.eos_id, encoder.split_special_tokens
    job = [__version__, definition, options, stamps, shards]

    output = Output(prefix, encoder.dtype)
    with output.locked():
        # A run that stopped at a bad row resumes with --skip-bad-rows, as it has skipped none.
        if output.start(hashlib.sha256(json.dumps(job).encode()).hexdigest(), force, skip_bad_rows):
            note(
                "The inputs, tokenizer or options differ from the interrupted run's: starting over."
            )
        if output.shards_done:
            note(f"Resuming after {output.shards_done:,} of {len(shards):,} shards.")
        earlier, start = output.totals.text_bytes, perf_counter()
        _encode_rest(Recipe(encoder, column, skip_bad_rows), shards, output, ray_address)
        if _stamps(spans) != stamps:
            raise ValueError("an input changed while it was being read. Run the command again.")
        if not output.totals.documents:
            raise ValueError(
                " ".join(["the inputs have no documents.", *output.skipped.messages()])
            )
        output.finish()
    return output, (output.totals.text_bytes - earlier) / (perf_counter() - start)


def _stamps(spans: Sequence[Span]) -> list[tuple[int, int]]:
    """Each file's size and modification time."""
    paths = dict.fromkeys(span.path for span in spans)
    return [(status.st_size, status.st_mtime_ns) for status in map(os.stat, paths)]


def _encode_rest(
    recipe: Recipe, shards: list[Shard], output: Output, ray_address: str | None
) -> None:
    rest, total = shards[output.shards_done :], sum(map(size_of, shards))
    with ExitStack() as stack:
        enter = stack.enter_context
        advance = enter(byte_progress("encoding", total, total - sum(map(size_of, rest))))
        append = enter(output.appending())
        if ray_address is None:
            (submit, watch), workers = enter(on_threads(len(rest), advance)), thread_count()
        else:
            from .on_ray import on_ray

            (submit, workers), watch = enter(on_ray(ray_address)), None

        def collect(shard: Shard, encoded: EncodedShard) -> None:
            append(encoded)
            if watch is None:
                advance(size_of(shard))

        work = partial(spool_shard, recipe, output.scratch, watch)
        work_in_order(rest, work, collect, workers, submit)


def report(output: Output, speed: float, context_length: int | None) -> None:
    documents, tokens, size, unknown = output.totals
    for message in output.skipped.messages():
        note(message)
    print(visible(f"Wrote {output.bin} ({output.dtype.name}) and {output.idx.name}"))
    print(f"documents        {documents:,}")
    if output.skipped.count:
        print(f"skipped rows     {output.skipped.count:,}")
    print(f"tokens           {tokens:,}")
    print(f"bytes per token  {size / max(tokens, 1):.3f}")
    print(f"unknown rate     {unknown / max(tokens, 1):.4%}")
    print(f"MB/s of text     {speed / 1e6:.1f}")
    if context_length is None:
        return
    if prime := magic_prime(tokens, context_length):
        flags = f"--my_exit_tokens {tokens} --magic_prime {prime} --ctx_len {context_length}"
        print(f"magic_prime      {prime}")
        print(f"for RWKV-LM      {flags}")
    else:
        note(
            f"warning: {tokens:,} tokens are too few for a magic_prime that RWKV-LM accepts with "
            f"--context-length {context_length}. Add text, or name the inputs more than once."
        )


def magic_prime(tokens: int, context_length: int) -> int | None:
    """What RWKV-LM's trainer needs to visit its samples in a shuffled order.

    As in its `make_data.py`, it is the largest prime of the form 3n + 2 below their number.
    None if the trainer would refuse it, for covering no more than 90% of the samples.
    """
    samples = tokens // context_length
    candidates = range(samples - 1, 9 * samples // 10, -1)
    return next((number for number in candidates if number % 3 == 2 and _is_prime(number)), None)


def _is_prime(number: int) -> bool:
    return all(number % divisor for divisor in range(2, isqrt(number) + 1))
