import random

import pytest
import real
from reference import rows, stock_twin

from greedy_tokenizer import GreedyTokenizerFast


@pytest.mark.parametrize("name", ["t5", "bert", "mbert"])
def test_normalizer_tables_equal_the_stock_normalizers(name):
    rng, mock = random.Random(0), GreedyTokenizerFast.mock_tokenizer(real.source(name))
    codes = [*range(0x900), *range(0xE00, 0x1200), *range(0x2000, 0x2100), *range(0x3000, 0x30FF)]
    chars = [
        *map(chr, [*codes, *range(0xFF00, 0x10000), 0xAC00, 0x1F3FB, 0x1F1E6, 0x1D165]),
        *" ae\r\n" * 200,
    ]
    # Long enough for the tables, which short texts do not use.
    texts = ["".join(rng.choices(chars, k=4)) + " é" * 32 for _ in range(6000)] + [
        "x" * 100,
        "x" * 101,
        "A\r\nb",
        "".join(map(chr, range(14, 128))),
        "\0\1\t\v\n",
    ]
    assert mock(texts).input_ids == stock_twin(mock)(texts).input_ids


@pytest.mark.parametrize("name", ["mistral", "t5", "bert", "clip", "gpt2"])
def test_long_texts_are_cut_without_a_trace(name, monkeypatch):
    mock = GreedyTokenizerFast.mock_tokenizer(real.source(name), keep_word_boundaries=True)
    text = " ".join(real.samples())
    expected = mock.backend_tokenizer.encode(text).ids
    monkeypatch.setattr("greedy_tokenizer.encoding.jobs._MIN_JOB", 200)
    monkeypatch.setattr("greedy_tokenizer.encoding.jobs._MAX_JOB", 200)
    assert len(list(mock.engine.encoder.seams.slices(text, 200))) > 50
    assert rows(*mock.encode_arrays([text])) == [expected]
