"""Starting up, and single large jobs. Each runs in a new process."""

import json
import os
import subprocess
import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from .report import Result
from .vocabularies import saved

_PRELUDE = """
import json, sys, time
from benchmarks.worker import load, load_sam, measure, memory
start = time.perf_counter()
from transformers import AutoTokenizer, PreTrainedTokenizerFast
"""
_LOAD = """
if sys.argv[1] == "fast":
    from greedy_tokenizer import GreedyTokenizerFast
seconds = measure(lambda: load(*sys.argv[1:3])(json.loads(sys.argv[3])))[1]
print([seconds, time.perf_counter() - start])
"""
_COMPILE = """
from greedy_tokenizer import GreedyTokenizerFast
tok = load("fast", sys.argv[1])
print([measure(lambda: tok(["Hello world"] * 999))[1]])
"""
_MOCK = """
from greedy_tokenizer import GreedyTokenizerFast
source, loading, _ = measure(lambda: load("source", sys.argv[1]))
mock = GreedyTokenizerFast.mock_tokenizer
mocking = measure(lambda: mock(source).save_pretrained(sys.argv[2]))[1]
print([mocking, loading, memory("VmHWM") / 1e6])
"""
_BACKING_UP = """
from greedy_tokenizer import GreedyTokenizerFast
tokens, text = ["a", "a" * 1000 + "b"], "a" * 1_000_000
ours, sam = GreedyTokenizerFast(vocab=tokens), load_sam([token.encode() for token in tokens])[0]
assert ours.encode(text) == [0] * len(text)
calls = lambda: ours.encode(text), lambda: sam.tokenize_bytes(text.encode())
print([measure(call)[1] for call in calls])
"""
_HUGE = """
tok, data = load("fast", sys.argv[1]), open(sys.argv[2], "rb").read()[:10**7]
small = (data * (10**7 // len(data) + 1))[: 10**7].decode(errors="ignore")
huge = small * 10
tok.encode_arrays([small])
_, seconds, peak = measure(lambda: tok.encode_arrays([huge]))
tok(small, truncation=True, max_length=512)
truncating = measure(lambda: tok(huge, truncation=True, max_length=512))[1]
print([100 / seconds, 10 / measure(lambda: tok.encode_arrays([small]))[1], peak / 1e6, truncating])
"""


def figures(code: str, *arguments: object, rounds: int, **environment: str) -> list[float]:
    """The medians of what the code prints."""
    command = [sys.executable, "-c", _PRELUDE + code, *map(str, arguments)]
    env = (
        os.environ
        | environment
        | {"TRANSFORMERS_VERBOSITY": "error", "PYTHONPATH": str(Path(__file__).parents[1])}
    )
    runs = [
        json.loads(subprocess.check_output(command, env=env).splitlines()[-1])
        for _ in range(rounds)
    ]
    return [median(column) for column in zip(*runs, strict=True)]


def run(args: Namespace, scratch: Path) -> Iterator[Result]:
    rounds = args.rounds
    for name in sorted({*args.vocabularies, "bert", "t5"} - {"world"}):
        # One text needs no kernel yet, and a batch starts it.
        for call, text, target in (
            ("call", '"Hello world"', 1),
            ("batch", '["Hello", "world"]', 0.5),
        ):
            ours, theirs = (
                figures(_LOAD, kind, saved(name, scratch), text, rounds=rounds)
                for kind in ("fast", "source")
            )
            for row, our, their in zip(("load", "imports, load"), ours, theirs, strict=True):
                yield Result(f"{row} and first {call}", "source", name, our, their, target, "s")
    for name in "gpt2", "bert":
        cache = str(scratch / f"empty cache for {name}")
        (compiling,) = figures(_COMPILE, saved(name, scratch), rounds=1, NUMBA_CACHE_DIR=cache)
        yield Result("first batch ever, with compiling", "the limit", name, compiling, 8, 1, "s")
    mocking, loading, peak = figures(
        _MOCK, saved("xlm-r", scratch), scratch / "mocked", rounds=rounds
    )
    yield Result(
        "mock and save 250,002 tokens", "3 loads + 2 s", "xlm-r", mocking, 3 * loading + 2, 1, "s"
    )
    yield Result("the same, whole process", "the limit", "xlm-r", peak, 1000, 1, "MB")
    ours_time, sam_time = figures(_BACKING_UP, rounds=1)
    yield Result(
        "a million `a`, a token of 1,001 bytes", "general-sam", "", ours_time, sam_time, 1, "s"
    )
    for path in args.files:
        huge, small, peak, truncating = figures(
            _HUGE, saved("gpt2", scratch), path.absolute(), rounds=rounds
        )
        yield Result("one text of 100 MB", "one of 10 MB", path.stem, huge, small, 0.9)
        yield Result("the same, added memory", "8 times its size", path.stem, peak, 800, 1, "MB")
        yield Result(
            "the same, `max_length=512`",
            "all of it",
            path.stem,
            truncating * 1e3,
            1e5 / huge,
            None,
            "ms",
        )
