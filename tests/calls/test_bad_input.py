import tracemalloc

import numpy as np
import pyarrow as pa
import pytest
import real
from reference import rows

from greedy_tokenizer import GreedyTokenizerFast
from greedy_tokenizer.kernel.walk import Kernel


@pytest.mark.parametrize("options", [{}, {"padding": True}, {"some_future_option": 1}])
def test_bad_text(small, options):
    with pytest.raises(ValueError, match=r"text has a lone surrogate, U\+DCFF, at position 2"):
        small("ab\udcff", **options)
    with pytest.raises(ValueError, match=r"text_pair\[1\] has a lone surrogate"):
        small(["a", "b"], ["c", "\ud800"], **options)
    views = [memoryview(b"a\xffb"), memoryview(b"aa")]
    late_view = ["a" * 40_000] * 4 + [memoryview(b"a" * 40_000)] * 8  # at the start of a job
    for wrong in 5, b"ab", ["a", None], ["a", b"b"], [1, 2], {"a": "b"}, views, late_view:
        with pytest.raises(TypeError, match="must be a string"):
            small(wrong, **options)
    with pytest.raises(ValueError, match="as long as the batch"):
        small(["a", "b"], ["c"], **options)


def test_a_surrogate_cannot_pass_for_a_word_boundary(cls):
    with pytest.raises(ValueError, match="surrogate"):
        cls.mock_tokenizer(real.source("wordlevel"))("a\udcfcb")


@pytest.mark.parametrize("options", [{}, {"max_length": 9, "stride": 9}])
def test_text_that_cannot_be_encoded(cls, options):
    with pytest.raises(ValueError, match=r"'你' \(U\+4F60\) at position 2 of text\[1\].*unk_token"):
        cls(vocab=["a", "b"])(["a", "ab你"], **options)


def test_unknown_text_deep_in_a_long_text():
    with pytest.raises(ValueError, match=r"'X'.*at position 900000 of"):
        GreedyTokenizerFast(vocab=["a", "b "]).encode_arrays(["ab " * 300_000 + "X"])


def test_bad_ids_and_options(small):
    for call in small.decode, small.convert_ids_to_tokens:
        for ids in -100, [5, -100], np.array([5, -100]):
            with pytest.raises(ValueError, match="-100 is negative"):
                call(ids)
        for ids in [5, 1.0], ["a", "b"], [5, None]:
            with pytest.raises(TypeError, match="must be integers"):
                call(ids)
    with pytest.raises(ValueError, match="max_length"):
        small("ab", max_length=-1)
    with pytest.raises(ValueError, match="stride"):
        small("hello world ab", max_length=2, stride=2)


def test_encode_arrays_inputs(gpt2):
    texts = ["Hello", "", "你好<|endoftext|>", "x y " * 100_000]
    expected = gpt2(texts).input_ids
    arrays = pa.array(texts), pa.array(["cut", *texts], pa.large_string())[1:]
    for given in (
        *arrays,
        pa.chunked_array([texts[:1], [], texts[1:]]),
        iter(texts),
        np.array(texts, object),
        *(array.dictionary_encode() for array in arrays),
        pa.array(texts, pa.string_view()),
    ):
        assert rows(*gpt2.encode_arrays(given)) == expected
    assert rows(*gpt2.encode_arrays([])) == []
    invalid = pa.array([b"a\xffb"]).view(pa.string())
    for wrong, cause in (
        ("ab", "list of strings"),
        ([b"a"], "string"),
        (pa.array(["a", None]), "1 is null"),
        (pa.array([1]), "int64"),
        (invalid, "UTF8"),
    ):
        with pytest.raises((TypeError, ValueError), match=cause):
            gpt2.encode_arrays(wrong)


def test_a_vocabulary_that_makes_matchers_back_up(cls):
    tokenizer = cls(vocab=["a", "a" * 1000 + "b"])
    assert tokenizer.encode("a" * 1_000_000 + "b") == [0] * 999_000 + [1]


@pytest.mark.parametrize("side", ["left", "right"])
def test_truncation_reads_only_the_end_that_it_keeps(gpt2, side, monkeypatch):
    tokenizer = GreedyTokenizerFast.mock_tokenizer(gpt2, truncation_side=side)
    text, read, match = real.text("prose") * 20, [], Kernel.match
    everything = tokenizer.encode(text)
    monkeypatch.setattr(Kernel, "match", lambda *args: read.append(len(args[1])) or match(*args))
    ids = tokenizer.encode(text, truncation=True, max_length=512)
    assert ids == (everything[:512] if side == "right" else everything[-512:])
    assert 0 < sum(read) < 50_000


def test_memory_for_one_long_text(gpt2):
    text = real.text("prose") * 100
    gpt2.encode_arrays([text[:1_000_000]])
    tracemalloc.start()
    ids, _ = gpt2.encode_arrays([text])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(ids) > len(text) // 8
    assert peak < 7 * len(text)
