"""The share of a call that more cores cannot speed up, and what it allows on 16 of them.

The call is cut into jobs for 16 threads, and one thread runs them all. A timer interrupts it every
100 µs. A sample is *serial* if the thread holds the GIL, or is outside the part that threads share.
"""

import ctypes
import gc
import re
import signal
from argparse import Namespace
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from typing import Any
from unittest.mock import patch

import numba
import numpy as np
from numba.extending import intrinsic

from greedy_tokenizer.encoding import jobs
from greedy_tokenizer.support.threads import work_in_order

from . import worker
from .report import Result
from .vocabularies import IN_WORDS, saved

_CORES, _INTERVAL = 16, 1e-4
_LARGE = 64_000_000  # bytes; a shorter file is repeated
_ROWS = [
    ("`encode_arrays`, a list of documents", "gpt2", "first pass", _LARGE),
    ("`encode_arrays`, Arrow rows of 40 bytes", "gpt2", "rows", _LARGE),
    ("`encode_arrays`, `keep_word_boundaries`", "gpt2" + IN_WORDS, "first pass", _LARGE),
    ("`encode_arrays`, BERT", "bert", "first pass", _LARGE),
    ("`encode_arrays`, BERT, the first megabyte", "bert", "first pass", 1_000_000),
    ("`batch_decode`", "gpt2", "batch_decode", 2_000_000),
    ("`decode` of an array", "gpt2", "decode array", 2_000_000),
]
_IS_SHARED, _SAMPLES, _SERIAL = range(3)


@intrinsic
def _pointer(_context: Any, address: Any) -> Any:
    kind = numba.types.CPointer(numba.int64)

    def generate(target: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], target.get_value_type(kind))

    return kind(address), generate


class Sampler:
    def __init__(self) -> None:
        self._counts = np.zeros(3, np.int64)
        self.threads = 1  # that the last call would have used
        holds_gil = numba.types.ExternalFunction("PyGILState_Check", numba.intc())
        address = self._counts.ctypes.data  # numba would take the array itself for a constant

        def sample(_signal: int) -> None:
            counts = numba.carray(_pointer(address), 3)
            counts[_SAMPLES] += 1
            counts[_SERIAL] += holds_gil() != 0 or not counts[_IS_SHARED]

        # A handler in Python would run only once the thread has the GIL again.
        self._handler = numba.cfunc("void(intc)")(sample)

    def _work_alone(self, tasks: Any, work: Any, collect: Any, threads: int) -> None:
        self.threads = threads
        self._counts[_IS_SHARED] = 1
        work_in_order(tasks, work, collect, 1)
        self._counts[_IS_SHARED] = 0

    def serial_share(self, call: Callable[[], Any]) -> float:
        gc.collect()
        self._counts[:], self.threads = 0, 1
        ctypes.CDLL(None).signal(signal.SIGALRM, ctypes.c_void_p(self._handler.address))
        with patch.multiple(jobs, work_in_order=self._work_alone, thread_count=lambda: _CORES):
            signal.setitimer(signal.ITIMER_REAL, _INTERVAL, _INTERVAL)
            result = call()
            signal.setitimer(signal.ITIMER_REAL, 0)
        del result  # only now, as freeing it is no part of the call
        return float(self._counts[_SERIAL] / self._counts[_SAMPLES])


def run(args: Namespace, scratch: Path) -> Iterator[Result]:
    sampler = Sampler()
    for name, vocabulary, task, size in _ROWS:
        for path in args.files if re.search(args.only, name) else ():
            data = path.read_bytes() * (size // path.stat().st_size + 1)
            text, shares = data[:size].decode(errors="ignore"), []
            for _ in range(args.rounds):
                worker.forget_text()
                tok = worker.load("fast", str(saved(vocabulary, scratch)))
                worker.prepare("fast", tok, task, "warm up " * 40_000, "")()
                shares.append(sampler.serial_share(worker.prepare("fast", tok, task, text, "")))
            share = median(shares)
            on_many = share + (1 - share) / sampler.threads  # Amdahl's law
            row = f"{name}: time on {_CORES} cores, projected"
            case = f"{path.stem}, {share:.1%} serial"
            yield Result(row, "one core", case, 100 * on_many, 100, None, "%")
