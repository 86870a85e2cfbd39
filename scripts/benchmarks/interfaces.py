"""The calls that users make, each beside its peers, in alternating rounds."""

import json
import os
import re
import subprocess
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from . import worker
from .report import Result
from .vocabularies import IN_WORDS, saved

VOCABULARIES = ("gpt2", "world", "mistral", "tekken")
_FASTEST = "gigatoken", "tokenizers 1", "fastokens"
# Mocks, each with the peers that can load its source, and our target over the fastest of them.
MOCKS: dict[str, tuple[str, tuple[str, ...], float] | None] = {
    **dict.fromkeys(["bert", "mbert"], ("BERT", ("tokenizers 1",), 2)),
    **dict.fromkeys(["t5", "xlm-r"], ("T5 and XLM-R", ("tokenizers 1",), 6)),
    **{name + IN_WORDS: ("`keep_word_boundaries`", _FASTEST, 1.5) for name in ("gpt2", "tekken")},
    **dict.fromkeys(["gpt2", "mistral", "roberta", "clip", "wordlevel"]),
}

_LARGE, _MEDIUM, _SMALL = 16_000_000, 2_000_000, 500_000  # bytes of each file
_ON_GPT2 = {*_FASTEST, "as_hf", "GPT-2 stock"}  # beside plain vocabularies; beside mocks, on theirs
# The bare greedy peers know no special tokens, and do not read `▁` as a space.
_BEYOND_PEERS = re.compile(r"</?s>|<unk>|<pad>|<\|endoftext\|>|\[/?[A-Z_]+\]|▁")
_SHORT_TASKS = "call", "held call", "encode", "decode one", "call with options", "call with offsets"
_CALLS = dict.fromkeys(_SHORT_TASKS, worker.SHORT_CALLS) | {"chat": 150, "assistant masks": 150}
_CALLS |= dict.fromkeys(["scattered", "marks"], worker.HARD_CALLS)


class Row(NamedTuple):
    name: str
    task: str
    peers: dict[tuple[str, ...], float | None]  # the faster of each group, and our target
    size: int = _SMALL
    ours: str = "fast"


_ROWS = [
    Row("`encode_arrays`, unseen text", "first pass", {_FASTEST: 2}, _LARGE),
    Row("`encode_arrays`, after as much other text", "warmed", {("gigatoken",): 1.7}, _LARGE // 2),
    Row("`encode_arrays`, Arrow rows of 40 bytes", "rows", {("gigatoken",): 2}, _LARGE // 2),
    Row("`encode_arrays`, same text again", "arrays", {_FASTEST: 1, ("pyrwkv",): 4}, _LARGE),
    Row("`tok(batch)`", "batch", {("gt",): 8, ("as_hf",): 1.5}, _MEDIUM),
    Row("`tok(batch)`, ids alone", "id lists", {("fastokens",): 2}, _MEDIUM),
    Row("`tok(batch)`, 80 characters each", "short batch", {("gt",): None, ("as_hf",): None}),
    Row("padded, `np`", "np", {("gt",): 20, ("as_hf",): None}),
    Row("padded, `pt`", "pt", {("gt",): 20, ("as_hf",): None}),
    Row("offsets", "offsets", {("gt",): 3}),
    Row("`tok(text)`, 80 characters", "call", {("gt",): 5, ("as_hf",): None}),
    Row("`encode(text)`, 80 characters", "encode", {("gt",): 5, ("as_hf",): None}),
    Row(
        "`tok(text, truncation=True)`, 80 characters",
        "call with options",
        {("source",): 2, ("as_hf",): None},
    ),
    Row("`tok(text)` with the backend held", "held call", {("source",): 1}),
    Row("offsets of one text, 80 characters", "call with offsets", {("source",): 1.5}),
    Row("`batch_decode`", "batch_decode", {("GPT-2 stock",): 5, ("gigatoken",): 1.5}),
    Row("`decode` of an array", "decode array", {("gigatoken",): 1.5}, _MEDIUM),
    Row("`decode` of a tensor", "decode tensor", {("gigatoken",): 1.5}, _MEDIUM),
    Row("`decode` of one id", "decode one", {("GPT-2 stock",): 1}),
    Row("pairs", "pairs", {("source",): 3}, _SMALL // 2),
    Row("truncation", "truncation", {("source",): 3, ("as_hf",): None}),
    Row("`apply_chat_template`", "chat", {("source",): 3}),
    Row("an added token every 20 characters", "dense", {("source",): 3}),
    Row("assistant masks", "assistant masks", {("source",): 1}),
    Row("overflow windows", "overflow", {("source",): 1}),
    Row("`GreedyTokenizer`, `tok(batch)`", "batch", {("general-sam",): 0.6}, _MEDIUM, "slow"),
    Row("stock class on our files, `tok(batch)`", "batch", {("source",): None}, _SMALL, "backend"),
]


class Contenders(ExitStack):
    """Worker processes for one vocabulary, all pinned to the same cores."""

    def __init__(self, args: Namespace, scratch: Path, vocabulary: str, threads: int) -> None:
        super().__init__()
        self._args, self._scratch, self.vocabulary, self.threads = (
            args,
            scratch,
            vocabulary,
            threads,
        )
        self._workers: dict[str, subprocess.Popen[str]] = {}

    def _start(self, name: str) -> subprocess.Popen[str]:
        python = {"gt": self._args.gt, "tokenizers 1": self._args.tokenizers_1}.get(
            name, sys.executable
        )
        vocabulary = (
            "gpt2" if name in _ON_GPT2 and self.vocabulary in VOCABULARIES else self.vocabulary
        )
        kind, prefix = name.replace("GPT-2 stock", "source"), " " * (vocabulary == "mistral")
        cores = sorted(os.sched_getaffinity(0))[: self.threads]
        process = subprocess.Popen(
            [python, worker.__file__, kind, saved(vocabulary, self._scratch), prefix],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ
            | {"RAYON_NUM_THREADS": str(self.threads), "TRANSFORMERS_VERBOSITY": "error"},
            preexec_fn=lambda: os.sched_setaffinity(0, cores),
        )
        return self.enter_context(process)

    def ask(self, name: str, *request: Any) -> dict[str, Any]:
        if name not in self._workers:
            self._workers[name] = self._start(name)
        process = self._workers[name]
        assert process.stdin and process.stdout
        print(json.dumps(request), file=process.stdin, flush=True)
        if not (reply := process.stdout.readline()):
            raise SystemExit(f"{name} failed on {request}")
        return json.loads(reply)

    def has(self, peer: str) -> bool:
        return peer != ("source" if self.vocabulary == "world" else "pyrwkv")

    def run(self, row: Row, path: Path) -> Iterator[Result]:
        groups = {group: target for group, target in row.peers.items() if self.has(group[0])}
        names = [row.ours, *(peer for group in groups for peer in group)]
        if not groups:
            return
        size = min(row.size, path.stat().st_size // (2 if row.task == "warmed" else 1))
        rounds = [
            {name: self.ask(name, row.task, str(path), size, number == 0) for name in names}
            for number in range(self._args.rounds)
        ]
        if "digest" in rounds[0][row.ours]:
            self._check_ids(rounds[0], row, path, size)
        seconds = {name: median(each[name]["seconds"] for each in rounds) for name in names}
        peaks = {name: max(each[name]["peak"] for each in rounds) for name in names}
        calls = _CALLS.get(row.task)
        figures = {n: s / calls * 1e6 if calls else size / s / 1e6 for n, s in seconds.items()}
        case = f"{self.vocabulary}, {path.stem}, {self.threads}"
        for group, target in groups.items():
            best, unit = min(group, key=seconds.__getitem__), "µs" if calls else "MB/s"
            both = figures[row.ours], figures[best]
            yield Result(
                row.name,
                "the fastest peer" if group == _FASTEST else " or ".join(group),
                case,
                *both,
                target,
                unit,
                peaks[row.ours],
                peaks[best],
            )

    def _check_ids(self, replies: dict[str, Any], row: Row, path: Path, size: int) -> None:
        size = min(size, _MEDIUM)  # the backend takes a second for each few megabytes
        key = self.vocabulary, path, size
        if key not in _expected:
            _expected[key] = self.ask("backend", "batch", str(path), size, True)["digest"]
        text = path.read_bytes()[:size].decode(errors="ignore")
        documents = worker.chopped(text, worker.DOCUMENT_CHARS)
        for name, reply in replies.items():
            # tokenizers-gt can spell all of Mistral's vocabulary, but not all of the others.
            # WordPiece is greedy in any library.
            is_greedy = {
                "gt": self.vocabulary == "mistral",
                "tokenizers 1": "bert" in self.vocabulary,
            }
            if "digest" not in reply or not is_greedy.get(name, True):
                continue
            for document, found, expected in zip(
                documents[:-1], reply["digest"], _expected[key], strict=False
            ):
                if found != expected and (name == row.ours or not _BEYOND_PEERS.search(document)):
                    raise SystemExit(
                        f"{name} gives other ids: {row.name}, {self.vocabulary}, {path}"
                    )


_expected: dict[tuple[Any, ...], list[int]] = {}


def _run(
    args: Namespace, scratch: Path, rows: list[Row], vocabulary: str, counts: list[int]
) -> Iterator[Result]:
    for threads in counts:
        with Contenders(args, scratch, vocabulary, threads) as contenders:
            # Single short calls use one thread whatever is on offer, so once is enough for them.
            for row in (r for r in rows if r.task not in _CALLS or threads == counts[-1]):
                for path in args.files if re.search(args.only, row.name) else ():
                    yield from contenders.run(row, path)


def run_interfaces(args: Namespace, scratch: Path) -> Iterator[Result]:
    for vocabulary in args.vocabularies:
        yield from _run(args, scratch, _ROWS, vocabulary, args.threads)
        if re.search(args.only, "two threads"):
            yield from _scaling(args, scratch, vocabulary)


def _scaling(args: Namespace, scratch: Path, vocabulary: str) -> Iterator[Result]:
    with (
        Contenders(args, scratch, vocabulary, 1) as one,
        Contenders(args, scratch, vocabulary, 2) as two,
    ):
        for task, name in ("arrays", "a batch"), ("one text", "one long text"):
            for path in args.files:
                size = min(_LARGE, path.stat().st_size)
                rounds = [
                    [
                        each.ask("fast", task, str(path), size, False)["seconds"]
                        for each in (two, one)
                    ]
                    for _ in range(3 * args.rounds)
                ]
                ours, theirs = (size / median(times) / 1e6 for times in zip(*rounds, strict=True))
                row = f"`encode_arrays` on two threads, {name}"
                yield Result(row, "one thread", f"{vocabulary}, {path.stem}", ours, theirs, 1.7)


_MOCK_ROWS = [
    Row("mocks: `tok(batch)`", "batch", {("source",): 2}, _SMALL),
    Row("mocks: offsets of a batch", "offsets", {("source",): 3}),
    Row("mocks: `word_ids()` of a batch", "word ids", {("source",): 3}),
    Row("mocks: assistant masks of a batch", "batch masks", {("source",): 3}),
    Row("mocks: `tok(text)`, 80 characters", "call", {("source",): 1.5}),
    Row("mocks: offsets of one text, 80 characters", "call with offsets", {("source",): 1.5}),
]
_BERT_ROWS = [
    Row("`encode_arrays`, BERT, the first megabyte", "first pass", {("tokenizers 1",): 2}, 10**6),
    Row("BERT, 1,000 scattered characters", "scattered", {("source",): 0.5}),
    Row("BERT, offsets of 1,000 letters with four marks", "marks", {("source",): 0.5}),
]
_WORDPIECE_ROW = Row("`batch_decode`, WordPiece", "batch_decode", {("source",): 3})


def run_mocks(args: Namespace, scratch: Path) -> Iterator[Result]:
    for vocabulary in args.mocks:
        if rivals := MOCKS[vocabulary]:
            name, peers, target = rivals
            row = Row(
                f"`encode_arrays`, unseen text, {name}", "first pass", {peers: target}, _LARGE // 4
            )
            rows = [row, *_BERT_ROWS] if name == "BERT" else [row]
            yield from _run(args, scratch, rows, vocabulary, args.threads)
        rows = _MOCK_ROWS + [_WORDPIECE_ROW] * (vocabulary in ("bert", "mbert"))
        # A source gains more from threads than these do, so the most threads are the worst case.
        yield from _run(args, scratch, rows, vocabulary, [max(args.threads)])
