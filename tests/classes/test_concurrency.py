import copy
import multiprocessing
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import real
from children import run_python


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_copies_are_whole_and_independent(small, duplicate):
    small.add_tokens(["<t>"])
    small.add_bos_token = True
    twin = duplicate(small)
    assert twin.encode("ab<t>") == copy.copy(small).encode("ab<t>") == [1, 262, 266]
    twin.add_special_tokens({"bos_token": "<b>"})
    assert (twin.encode("ab"), small.encode("ab"), len(small)) == ([267, 262], [1, 262], 267)


def test_a_class_made_at_run_time_can_take_over(small):
    twin = copy.copy(small)
    twin.__class__ = type("Cached", (type(small),), {"__len__": lambda self: 7})
    assert (len(twin), twin.encode("ab"), len(copy.deepcopy(twin))) == (7, [262], 7)


def test_use_does_not_change_the_pickle(small):
    small.model_max_length = 2
    before = pickle.dumps(small)
    small(["hello world ab", "ab"], padding=True)
    small("ab", max_length=9, stride=9)
    assert pickle.dumps(small) == before


def test_threads_with_different_options_each_get_their_own_answer(small):
    def work(length):
        for turn in range(60):
            # A stride this large sends the call to the stock backend.
            stride = length if turn % 2 else 0
            text = "ab " * (1 if stride else 30)
            result = small(
                [text], max_length=length, padding="max_length", truncation=True, stride=stride
            )
            assert len(result.input_ids[0]) == length
            assert not small.is_fast or len(result.tokens(0)) == length
        return length

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            assert list(pool.map(work, range(3, 19))) == list(range(3, 19))
    finally:
        sys.setswitchinterval(interval)


def test_threads_can_match_at_the_same_time(world):
    text = real.text("prose")
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(world.encode, [text] * 12)) == [world.encode(text)] * 12


def total(tokenizer, texts):
    return sum(map(sum, tokenizer(texts).input_ids)), tokenizer(
        texts[:4], max_length=9999, stride=9999
    ).input_ids


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_processes_after_use(world, method):
    texts = real.samples() * 10  # enough for the thread pool
    expected = total(world, texts)
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.apply_async(total, (world, texts)).get(120) == expected


@pytest.mark.parametrize("delay", [0.02, 0.1, 0.4])
def test_a_fork_during_another_threads_first_call(delay):
    code = """
import os, signal, sys, threading, time
from greedy_tokenizer import GreedyTokenizerFast
tokenizer = GreedyTokenizerFast.from_vocab_file(sys.argv[1])
threading.Thread(target=tokenizer, args=[["Hello world"] * 2]).start()
time.sleep(float(sys.argv[2]))
if not (child := os.fork()):
    signal.alarm(200)
    os._exit(tokenizer(["Hello world"] * 2).input_ids != [[33155, 40213]] * 2)
print(os.waitpid(child, 0)[1])
"""
    assert run_python(code, real.WORLD, delay) == 0


def test_nothing_is_paid_for_before_it_is_needed():
    code = """
import json, sys, threading
from greedy_tokenizer.cli import app
light = "transformers" not in sys.modules
from greedy_tokenizer import GreedyTokenizerFast
tokenizer = GreedyTokenizerFast(vocab=["a"])
lazy = not {"numba", "transformers.models.auto.tokenization_auto"} & sys.modules.keys()
tokenizer(["a" * 1000] * 8)
print(json.dumps([light, lazy, [t.name for t in threading.enumerate() if "greedy" in t.name]]))
"""
    assert run_python(code) == [True, True, []]
