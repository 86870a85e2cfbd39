"""Training beside two BPE trainers: time, tokens on text that was held out, and memory."""

from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import rustbpe
import tiktoken
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from greedy_tokenizer.training import train
from greedy_tokenizer.training.sampling import MAX_SAMPLE_BYTES, SAMPLE_BYTES

from .one_offs import figures
from .report import Result
from .worker import chopped

Encode = Callable[[str], list[int]]

SIZES = 32_000, 65_536
_DOCUMENT_CHARS, _HELD_OUT_ONE_IN = 20_000, 20
_TWO_PERCENT_FEWER, _HALF_A_PERCENT_MORE = round(1 / 0.98, 4), 0.995

_TRAIN = """
from benchmarks.training import TRAINERS, split
trainer, parts = TRAINERS[sys.argv[1]], [split(path) for path in sys.argv[3:]]
trainer(["to load the code"], 260)
seen = [document for documents, _ in parts for document in documents]
encoder, seconds, _ = measure(lambda: trainer(seen, int(sys.argv[2])))
encode = encoder()
print([seconds, *(sum(len(encode(text)) for text in unseen) for _, unseen in parts)])
"""
_MEMORY = """
import itertools, warnings
from benchmarks.training import split, train
warnings.simplefilter("ignore")
seen = [document for path in sys.argv[2:] for document in split(path)[0][:500]]
count = int(sys.argv[1]) * len(seen) // len("".join(seen).encode())
train(itertools.islice(itertools.cycle(seen), count), 65_536)
print([memory("VmHWM") / 1e6])
"""


def split(path: str | Path) -> tuple[list[str], list[str]]:
    """The documents to train on, and those to test on."""
    documents = chopped(Path(path).read_bytes().decode(), _DOCUMENT_CHARS)
    every = slice(_HELD_OUT_ONE_IN // 2, None, _HELD_OUT_ONE_IN)
    unseen = documents[every]
    del documents[every]
    return documents, unseen


def _ours(texts: list[str], size: int, sample_bytes: int = SAMPLE_BYTES) -> Callable[[], Encode]:
    tokenizer = train(texts, size, sample_bytes=sample_bytes)
    return lambda: tokenizer.encode


def _rustbpe(texts: list[str], size: int) -> Callable[[], Encode]:
    """With GPT-4's words. Its own encoder is slow, so tiktoken applies the merges."""
    trained = rustbpe.Tokenizer()
    trained.train_from_iterator(iter(texts), size)

    def encoder() -> Encode:
        ranks = {bytes(token): rank for token, rank in trained.get_mergeable_ranks()}
        return tiktoken.Encoding(
            "trained", pat_str=trained.get_pattern(), mergeable_ranks=ranks, special_tokens={}
        ).encode_ordinary

    return encoder


def _stock(texts: list[str], size: int) -> Callable[[], Encode]:
    """With GPT-2's words."""
    trained = Tokenizer(models.BPE())
    trained.pre_tokenizer = words = pre_tokenizers.ByteLevel(add_prefix_space=False)
    options = {"vocab_size": size, "initial_alphabet": words.alphabet(), "show_progress": False}
    trained.train_from_iterator(texts, trainers.BpeTrainer(**options))
    return lambda: lambda text: trained.encode(text).ids


# Each gives a way to get its encoder, so that building that is not timed.
TRAINERS: dict[str, Callable[[list[str], int], Callable[[], Encode]]] = {
    "ours": _ours,
    "ours, unsampled": lambda texts, size: _ours(texts, size, MAX_SAMPLE_BYTES),
    "rustbpe": _rustbpe,
    "tokenizers": _stock,
}


def _trained(
    trainer: str, size: int, files: Sequence[Path], threads: int, rounds: int = 1
) -> list[float]:
    """The seconds, and then the tokens in what was held out of each file."""
    return figures(_TRAIN, trainer, size, *files, rounds=rounds, RAYON_NUM_THREADS=str(threads))


def all_files(args: Namespace) -> Iterator[Result]:
    for size in SIZES:
        for threads in args.threads:
            seconds, *tokens = _trained("ours", size, args.files, threads, args.rounds)
            for peer, target in ("rustbpe", 3), ("tokenizers", None):
                their_seconds, *theirs = _trained(peer, size, args.files, threads, args.rounds)
                case = f"{threads} threads"
                yield Result(f"train {size:,} ids", peer, case, seconds, their_seconds, target, "s")
                if threads == args.threads[0]:
                    row = f"one vocabulary of {size:,} for all files"
                    for path, *counts in zip(args.files, tokens, theirs, strict=True):
                        yield _fewer_tokens(row, peer, path, counts)


def each_file(args: Namespace) -> Iterator[Result]:
    for path in args.files:
        counts = [
            _trained(name, SIZES[0], [path], max(args.threads))[1] for name in ("ours", "rustbpe")
        ]
        yield _fewer_tokens(f"a vocabulary of {SIZES[0]:,} for each file", "rustbpe", path, counts)


def _fewer_tokens(row: str, peer: str, path: Path, counts: list[float]) -> Result:
    return Result(row, peer, path.stem, counts[0], counts[1], _TWO_PERCENT_FEWER, "tokens")


def sample(args: Namespace) -> Iterator[Result]:
    """Only for files that are larger than the sample."""
    if sum(path.stat().st_size for path in args.files) > SAMPLE_BYTES:
        ours, whole = (
            sum(_trained(name, SIZES[1], args.files, max(args.threads))[1:])
            for name in ("ours", "ours, unsampled")
        )
        row = "train on a sample"
        yield Result(row, "on all the text", "", ours, whole, _HALF_A_PERCENT_MORE, "tokens")


def peak_memory(args: Namespace) -> Iterator[Result]:
    (small,), (large,) = (figures(_MEMORY, size, *args.files, rounds=1) for size in (10**9, 10**10))
    yield Result("train on 10 GB, whole process", "the limit", "", large, 1500, 1, "MB")
    yield Result("train on 10 GB, whole process", "1 GB", "", large, small, 0.95, "MB")


def run(args: Namespace, scratch: Path) -> Iterator[Result]:
    for part in all_files, each_file, sample, peak_memory:
        yield from part(args)
