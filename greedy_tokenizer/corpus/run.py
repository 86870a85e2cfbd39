"""Runs the whole job, and reports on it."""

import hashlib
import json
import os
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from time import perf_counter

from ..classes.fast import GreedyTokenizerFast
from ..support.terminal import byte_progress, note, visible
from .formats.base import Span
from .magic_prime import magic_prime
from .on_threads import encode_on_threads
from .output import Output
from .shards import Recipe, Shard


def ending_id(tokenizer: GreedyTokenizerFast, text: str | None) -> int:
    """Of the token after each document: the one with this text, or else the tokenizer's own."""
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
    recipe: Recipe, shards: list[Shard], prefix: Path, ray_address: str | None, force: bool
) -> tuple[Output, float]:
    """Also gives the bytes of text that this run encoded in a second."""
    spans = [span for shard in shards for span in shard]
    stamps = _stamps(spans)
    definition = recipe.tokenizer.engine.definition.to_json()
    job = [definition, recipe.column, recipe.eos_id, recipe.split_special_tokens, stamps, shards]

    output = Output(prefix, recipe.dtype)
    with output.locked():
        if output.start(hashlib.sha256(json.dumps(job).encode()).hexdigest(), force):
            note(
                "The inputs, tokenizer or options differ from the interrupted run's: starting over."
            )
        if output.shards_done:
            note(f"Resuming after {output.shards_done:,} of {len(shards):,} shards.")
        recipe.tokenizer.encode_arrays(["", ""])  # builds the tables once, not in each thread
        earlier, start = output.totals.text_bytes, perf_counter()
        _encode_rest(recipe, shards, output, ray_address)
        if _stamps(spans) != stamps:
            raise ValueError("an input changed while it was being read. Run the command again.")
        if not output.totals.documents:
            raise ValueError("the inputs have no documents")
        output.finish()
    return output, (output.totals.text_bytes - earlier) / (perf_counter() - start)


def _stamps(spans: Sequence[Span]) -> list[tuple[int, int]]:
    paths = dict.fromkeys(span.path for span in spans)
    return [(status.st_size, status.st_mtime_ns) for status in map(os.stat, paths)]


def _encode_rest(
    recipe: Recipe, shards: list[Shard], output: Output, ray_address: str | None
) -> None:
    sizes, done = [sum(span.size for span in shard) for shard in shards], output.shards_done
    if ray_address is None:
        results = encode_on_threads(recipe, output.scratch, shards[done:])
    else:
        from .on_ray import encode_on_ray

        results = encode_on_ray(recipe, output.scratch, shards[done:], ray_address)
    with byte_progress("encoding", sum(sizes), sum(sizes[:done])) as advance, closing(results):
        for result, size in zip(results, sizes[done:], strict=True):
            output.append(result)
            advance(size)


def report(output: Output, speed: float, context_length: int | None) -> None:
    documents, tokens, size, unknown = output.totals
    print(visible(f"Wrote {output.bin} ({output.dtype.name}) and {output.idx.name}"))
    print(f"documents        {documents:,}")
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
