"""`greedy-tokenizer encode` and `count`, on corpora that are made by repeating each given file."""

import hashlib
import io
import json
import os
import re
import resource
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, redirect_stdout
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from greedy_tokenizer.cli.app import main
from greedy_tokenizer.corpus.documents import read_documents
from greedy_tokenizer.corpus.reader import read_corpus

from .one_offs import figures
from .report import Result
from .vocabularies import saved
from .worker import DOCUMENT_CHARS, chopped, load

_CORES = 16
# The kind of rows, the file's ending, and the target against gigatoken.
_FORMS = [
    ("documents", "jsonl", 1.5),
    ("documents", "parquet", 1.5),
    ("documents", "jsonl.zst", 1.5),
    *(("lines", ending, 2) for ending in ("txt", "jsonl", "parquet", "csv", "arrow")),
]
_SIZES = {"documents": 250_000_000, "lines": 100_000_000}
_PEAK_MEMORY = """
from greedy_tokenizer.cli.app import main
assert main(["encode", *sys.argv[1:], "--force"]) == 0
print([memory("VmHWM") / 1e6])
"""


def _rows(path: Path, kind: str) -> list[str]:
    text = path.read_text("utf-8").replace("\ufeff", "")
    if kind == "documents":
        return chopped(text, DOCUMENT_CHARS)
    return [line for line in text.split("\n") if line.strip()]


def _write(rows: list[str], repeats: int, path: Path) -> None:
    if path.suffix in (".parquet", ".arrow", ".csv"):
        table = pa.table({"text": pa.chunked_array([pa.array(rows)] * repeats)})
        if path.suffix == ".parquet":  # in row groups of about 4 MB
            pq.write_table(table, path, row_group_size=len(table) * 4_000_000 // table.nbytes)
        elif path.suffix == ".csv":
            pyarrow.csv.write_csv(table, path)
        else:
            with pa.ipc.new_stream(path, table.schema) as writer:
                writer.write_table(table, 1000)  # as `datasets` does
        return
    if path.suffix != ".txt":
        rows = [json.dumps({"text": row}, ensure_ascii=False) for row in rows]
    data = "".join(f"{row}\n" for row in rows).encode()
    with pa.output_stream(path) as file:  # compressed, if the name says so
        for _ in range(repeats):
            file.write(data)


@contextmanager
def _on_cores(cores: list[int]) -> Iterator[None]:
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


def _seconds(call: Callable[[], Any], cores: list[int]) -> float:
    with _on_cores(cores):
        start = time.perf_counter()
        result = call()
        seconds = time.perf_counter() - start
    del result  # only now, as freeing it is no part of the call
    return seconds


def _command(tokenizer: Any, name: str, path: Path) -> None:
    """All of the command but loading the tokenizer. `encode` ends with its output on the disk."""
    output = ["--output", str(path.with_name("out"))] if name == "encode" else []
    opener = "open_greedy" if name == "encode" else "open_as_is"
    with (
        patch(f"greedy_tokenizer.opening.tokenizer.{opener}", lambda *_: tokenizer),
        redirect_stdout(io.StringIO()),
    ):
        assert main([name, "loaded", str(path), "--lines", *output]) == 0


def _gigatoken(stock: Any, path: Path) -> Callable[[], Any]:
    """It reads neither CSV nor Arrow, and gets the same rows as JSON Lines or Parquet."""
    import gigatoken

    if path.suffix == ".txt":
        source: Any = gigatoken.TextFileSource([path], "\n")
    elif path.suffix == ".parquet":
        source = gigatoken.ParquetFileSource([path])
    else:
        source = gigatoken.JsonlFileSource([path])
    tokenizer = gigatoken.Tokenizer(stock)  # a new one, which has not seen the text
    tokenizer.encode_batch(["warm up"] * 999)
    return partial(tokenizer.encode_files, source)


def _serial_shares(call: Callable[[], Any], cores: list[int]) -> tuple[float, float]:
    """Of the call's time on one core: what holds the GIL, and what the calling thread takes.

    A probe on another core lets go of the GIL again and again, to compute a hash. If it is put to
    sleep before it has the GIL back, the call held it.
    """
    waits, is_done, block = [], False, bytes(1 << 19)

    def probe() -> None:
        os.sched_setaffinity(0, cores[1:])
        while not is_done:
            sleeps = resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw
            hashlib.sha256(block)
            waits.append(resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw > sleeps)

    with ThreadPoolExecutor(1) as pool:
        pool.submit(probe)
        start = time.thread_time()
        try:
            seconds = _seconds(call, cores[:1])
        finally:
            is_done = True
    return sum(waits) / len(waits), (time.thread_time() - start) / seconds


def _take_output(scratch: Path, expected: np.ndarray, repeats: int) -> None:
    assert np.all(read_corpus(scratch / "out").ids.reshape(repeats, -1) == expected), "wrong ids"
    for ending in "bin", "idx":
        (scratch / f"out.{ending}").unlink()


def _speeds(args: Namespace, scratch: Path, text: Path, kind: str) -> Iterator[Result]:
    names = {form[1:]: f"`encode`, {kind} in `.{form[1]}`" for form in _FORMS if form[0] == kind}
    if not (names := {form: row for form, row in names.items() if re.search(args.only, row)}):
        return
    folder, cores = saved("gpt2", scratch), sorted(os.sched_getaffinity(0))[:2]
    tokenizer, rows = load("fast", str(folder)), _rows(text, kind)
    stock = load("source", str(folder))
    ids, starts = tokenizer.encode_arrays(rows, split_special_tokens=True)
    expected, size = np.insert(ids, starts[1:], tokenizer.eos_token_id), len("".join(rows).encode())
    repeats = _SIZES[kind] // size + 1
    megabytes, paths = size * repeats / 1e6, {}

    def written(ending: str) -> Path:
        if ending not in paths:
            paths[ending] = scratch / f"in.{ending}"
            _write(rows, repeats, paths[ending])
            os.sync()
        return paths[ending]

    for (ending, target), row in names.items():
        path, theirs = (
            written(ending),
            written({"csv": "jsonl", "arrow": "parquet"}.get(ending, ending)),
        )
        encode, rounds = partial(_command, tokenizer, "encode", path), []
        for _ in range(args.rounds):
            times = [_seconds(_gigatoken(stock, theirs), cores)]
            for some in cores, cores[:1]:
                times.append(_seconds(encode, some))
                _take_output(scratch, expected, repeats)
            rounds.append(times)
        peer, two, one = (megabytes / median(column) for column in zip(*rounds, strict=True))
        yield Result(row, "gigatoken's `encode_files`", text.stem, two, peer, target)
        yield Result(row, "itself on one core", text.stem, two, one, 1.8)
        if ending == "jsonl":
            counting = _seconds(partial(_command, tokenizer, "count", path), cores)
            yield Result(f"`count`, {kind}", "`encode`", text.stem, megabytes / counting, two, 1)
        gil, alone = _serial_shares(encode, cores)
        _take_output(scratch, expected, repeats)
        if ending in ("jsonl.zst", "csv", "arrow"):  # one thread at a time reads such a file
            batches = read_documents([str(path)])[1]
            alone += _seconds(partial(sum, (0 for _ in batches)), cores[:1]) * one / megabytes
        share = min(gil + alone, 1)
        on_many = share + (1 - share) / _CORES  # Amdahl's law
        case = f"{text.stem}, {gil:.1%} GIL, {alone:.1%} on one thread"
        row = f"{row}: time on {_CORES} cores, projected"
        yield Result(row, "one core", case, 100 * on_many, 100, None, "%")
    for path in paths.values():
        path.unlink()


def _memory(args: Namespace, scratch: Path) -> Iterator[Result]:
    folder, row = saved("gpt2", scratch), "`encode` 1 GB, whole process"
    rows = _rows(args.files[0], "documents")
    for ending in ("txt", "jsonl", "jsonl.zst", "parquet") if re.search(args.only, row) else ():
        path, peaks = scratch / f"in.{ending}", []
        for size in 10**9, 10**8:
            _write(rows, size // args.files[0].stat().st_size + 1, path)
            output = "--output", scratch / "peak"
            peaks += figures(_PEAK_MEMORY, folder / "greedy", path, *output, rounds=1)
        path.unlink()
        yield Result(row, "100 MB", ending, peaks[0], peaks[1], 0.83, "MB")


def run(args: Namespace, scratch: Path) -> Iterator[Result]:
    for text in args.files:
        for kind in _SIZES:
            yield from _speeds(args, scratch, text, kind)
    yield from _memory(args, scratch)
