"""The slow class, the kernel and the stock backend, against the naive matcher."""

import random

import pytest
import real
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import SPECIAL, matchable, naive_ids, random_text, random_vocab, randomness, rows
from rwkv.rwkv_tokenizer import TRIE_TOKENIZER
from tokenizers import Tokenizer
from transformers.convert_slow_tokenizer import convert_slow_tokenizer

from greedy_tokenizer import GreedyTokenizer, GreedyTokenizerFast
from greedy_tokenizer.kernel.walk import KERNEL_TOOLKIT
from greedy_tokenizer.matching.toolkit import PYTHON_TOOLKIT


def backend_ids(backend, texts):
    return [row.ids for row in backend.encode_batch(texts, add_special_tokens=False)]


@settings(max_examples=150)
@given(randomness)
def test_all_matchers_agree_on_random_vocabularies(tmp_path, rng):
    vocab, spelling = random_vocab(rng)
    options = {"vocab": vocab, "spelling": spelling, "split_special_tokens": True, **SPECIAL}
    slow, fast = GreedyTokenizer(**options), GreedyTokenizerFast(**options)
    extras = "</s>", "<0x61>", "<unk>"
    texts = [random_text(rng, size, extras) for size in [1, 2, 3, 5, 40] * 4 + [600, 9000]]
    tokens = matchable(vocab, spelling, SPECIAL.values())
    expected = [naive_ids(tokens, text.encode(), fast.unk_token_id) for text in texts]

    assert slow(texts).input_ids == expected
    assert fast(texts).input_ids == expected
    assert [fast.encode(text) for text in texts] == expected
    assert [fast.engine.python_encoder.encode_one(text, True) for text in texts] == expected
    assert rows(*fast.encode_arrays(texts)) == expected
    fast.save_pretrained(tmp_path)
    for backend in convert_slow_tokenizer(slow), Tokenizer.from_file(f"{tmp_path}/tokenizer.json"):
        backend.encode_special_tokens = True
        assert backend_ids(backend, texts) == expected
        for text, ids in zip(texts, expected, strict=True):
            if fast.unk_token_id not in ids:
                assert slow.decode(ids) == fast.decode(ids) == backend.decode(ids) == text
    loaded = GreedyTokenizer.from_pretrained(tmp_path)
    assert loaded(texts).input_ids == expected
    assert loaded.convert_ids_to_tokens(range(len(vocab))) == vocab


@given(
    st.lists(st.text("ab", min_size=2, max_size=25), min_size=1, max_size=12),
    st.lists(st.tuples(st.integers(0, 11), st.integers(1, 25)), min_size=1),
)
def test_long_tokens_over_two_letters_make_the_kernel_fall_back_far(tokens, beginnings):
    vocab = ["a", "b", *tokens]
    text = "".join(tokens[number % len(tokens)][:size] for number, size in beginnings)
    text *= 5000 // len(text) + 1  # more than one block of lanes
    expected = naive_ids(matchable(vocab, "text"), text.encode())
    assert GreedyTokenizerFast(vocab=vocab).encode(text) == expected


def test_lanes_that_never_meet_the_true_walk_are_redone():
    tokenizer = GreedyTokenizerFast(vocab=["a", "a" * 7])
    assert tokenizer.encode("a" * 70_003) == [1] * 10_000 + [0] * 3


def test_world_has_the_ids_of_rwkv(world):
    reference = TRIE_TOKENIZER(str(real.WORLD))
    texts = real.samples()
    expected = [reference.encode(text) for text in texts]
    assert world(texts).input_ids == expected
    assert world.batch_decode(expected) == texts
    assert (world.eos_token_id, len(world)) == (0, 65_530)


@pytest.mark.parametrize("kind", ["prose", "code", "zh_Hans"])
def test_real_text(gpt2, kind):
    text = real.text(kind)[:20_000]
    vocab = gpt2.convert_ids_to_tokens(range(len(gpt2)))
    expected = naive_ids(matchable(vocab[:-1], "byte-level"), text.encode())
    assert gpt2.encode(text) == GreedyTokenizer.mock_tokenizer(gpt2).encode(text) == expected
    assert backend_ids(gpt2.backend_tokenizer, [text]) == [expected]
    assert gpt2.decode(expected) == text


@pytest.mark.parametrize("toolkit", [KERNEL_TOOLKIT, PYTHON_TOOLKIT], ids=["kernel", "python"])
def test_finders_find_any_needle(toolkit):
    rng = random.Random(0)
    for _ in range(300):
        needles = [bytes(rng.choices(b"ab[\\\xe2", k=rng.randint(1, 6))) for _ in range(3)]
        stream = bytes(
            rng.choices(b"ab[\\\xe2" + b"." * rng.choice([1, 40]), k=rng.randint(0, 300))
        )
        assert bool(toolkit.finder(needles)(stream)) == any(needle in stream for needle in needles)


def test_added_tokens_are_found_at_every_place_and_length(cls):
    long = "<" + "é" * 100 + ">"
    tokenizer = cls(vocab=["a", "<", "é"])
    tokenizer.add_tokens([long])
    texts = [*("a" * size + long for size in range(140)), long[:-1], "a"]
    expected = [*([0] * size + [3] for size in range(140)), [1] + [2] * 100, [0]]
    assert tokenizer(texts).input_ids == list(map(tokenizer.encode, texts)) == expected
