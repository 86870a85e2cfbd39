"""`greedy-tokenizer encode` on 100 MB and on 1 GB, made by repeating the given files."""

import json
from argparse import Namespace
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from .one_offs import figures
from .report import Result
from .vocabularies import saved
from .worker import DOCUMENT_CHARS, chopped

_ENCODE = """
import contextlib, io, re
from greedy_tokenizer.cli.app import main
with contextlib.redirect_stdout(io.StringIO()) as summary:
    assert main(["encode", *sys.argv[1:], "--force"]) == 0
speed = float(re.search(r"MB/s of text +(.*)", summary.getvalue())[1])
print([speed, time.perf_counter() - start, memory("VmHWM") / 1e6])
"""
_ARRAYS = """
import numpy as np, pyarrow.parquet as pq
tok, texts = load("fast", sys.argv[1]), pq.read_table(sys.argv[2])["text"].to_pylist()
tok.encode_arrays(texts[:999])
(ids, starts), seconds, _ = measure(lambda: tok.encode_arrays(texts, split_special_tokens=True))
written = np.fromfile(sys.argv[3], np.uint16)
assert np.array_equal(written, np.insert(ids, starts[1:], tok.eos_token_id)), "wrong ids"
print([sum(len(text.encode()) for text in texts) / seconds / 1e6])
"""
_DATASETS = """
import datasets
datasets.disable_progress_bars()
tok = load("source", sys.argv[1])
data = datasets.Dataset.from_parquet(sys.argv[2], cache_dir=sys.argv[3])
encode = lambda batch: tok(batch["text"], return_attention_mask=False)
seconds = measure(lambda: data.map(encode, batched=True, remove_columns="text"))[1]
print([int(sys.argv[4]) / seconds / 1e6])
"""


def _write_inputs(files: list[Path], size: int, stem: Path) -> None:
    text = "".join(path.read_text("utf-8") for path in files)
    documents = cycle(chopped(text, DOCUMENT_CHARS))
    with (
        pq.ParquetWriter(f"{stem}.parquet", pa.schema([("text", pa.string())])) as parquet,
        open(f"{stem}.txt", "wb") as plain,
        open(f"{stem}.jsonl", "w", encoding="utf-8") as lines,
    ):
        while plain.tell() < size:
            batch = [next(documents) for _ in range(2000)]
            parquet.write_table(pa.table({"text": batch}))
            plain.write("".join(batch).encode())
            lines.writelines(json.dumps({"text": doc}, ensure_ascii=False) + "\n" for doc in batch)


def run(args: Namespace, scratch: Path) -> Iterator[Result]:
    folder, small, large = saved("gpt2", scratch), scratch / "small", scratch / "large"
    _write_inputs(args.files, 10**8, small)
    _write_inputs(args.files, 10**9, large)
    runs = {
        (kind, stem): figures(
            _ENCODE, folder / "greedy", f"{stem}.{kind}", "--output", stem, rounds=args.rounds
        )
        for kind in ("txt", "jsonl", "parquet")
        for stem in (small, large)
    }
    (arrays,) = figures(_ARRAYS, folder, f"{large}.parquet", f"{large}.bin", rounds=1)
    # Its speed does not depend on the size, and 1 GB would take minutes.
    small_size, large_size = (Path(f"{stem}.txt").stat().st_size for stem in (small, large))
    (mapping,) = figures(
        _DATASETS, folder, f"{small}.parquet", scratch / "cache", small_size, rounds=1
    )
    for kind in "txt", "parquet", "jsonl":
        speed, seconds, peak = runs[kind, large]
        whole = large_size / seconds / 1e6
        yield Result("`encode` 1 GB, with start-up", "`datasets.map`", kind, whole, mapping, 20)
        row = f"`encode` 1 GB of {kind}, after start-up"
        yield Result(row, "`encode_arrays`", kind, speed, arrays, None if kind == "jsonl" else 0.5)
        yield Result(
            "`encode` 1 GB, whole process", "100 MB", kind, peak, runs[kind, small][2], 0.83, "MB"
        )
