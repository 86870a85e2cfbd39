"""A batch in one buffer gives the ids of its strings."""

import random

import numpy as np
import pyarrow as pa
import pytest
import real
from reference import rows

from greedy_tokenizer import GreedyTokenizerFast
from greedy_tokenizer.calls.encode_arrays import encode_texts
from greedy_tokenizer.encoding.batch import TextBatch


@pytest.fixture(scope="module", params=["gpt2", "mistral", "bert"])
def mock(request):
    return GreedyTokenizerFast.mock_tokenizer(real.source(request.param))


@pytest.mark.parametrize(("threads", "dtype"), [(1, np.uint16), (2, np.int32), (2, np.uint16)])
def test_rows_of_every_size(mock, threads, dtype):
    rng, text = random.Random(0), " ".join(real.samples())
    starts = [rng.randrange(len(text)) for _ in range(6000)]
    texts = [text[at : at + rng.choice([0, 1, 15, 40, 63, 64, 65, 300])] for at in starts]
    texts[3000] = text * 9
    expected = [[7, *row, 8, 9] for row in mock(texts, add_special_tokens=False).input_ids]
    for given in (
        TextBatch.from_strings(["cut", *texts])[1:],
        pa.chunked_array([texts[:3000], [], texts[3000:]], pa.string()),
        pa.chunked_array([[each] for each in texts]),
    ):
        found = encode_texts(mock.engine, given, False, [7], [8, 9], threads=threads, dtype=dtype)
        assert found[0].dtype == dtype
        assert rows(*found) == expected


def test_only_the_first_text_continues(mock):
    text = real.text("prose")[:3000]
    cut = mock.engine.encoder.safe_cuts.first_after(text, 1000)
    batch = TextBatch.from_strings([text[cut:], "Hello"])
    head, (tail, other) = (
        mock.encode(text[:cut], add_special_tokens=False),
        rows(*encode_texts(mock.engine, batch, False, continues=True)),
    )
    assert [head + tail, other] == mock([text, "Hello"], add_special_tokens=False).input_ids


@pytest.mark.parametrize("bad", [[b"\xff"], [b"\xc3", b"\xa9"], [b"word " * 99_999 + b"\xfd"]])
def test_bytes_that_are_no_text_are_refused(gpt2, bad):
    texts = pa.array([b"fine"] * 50_000 + bad).view(pa.string())
    for call in gpt2.encode_arrays, TextBatch.from_arrow:
        with pytest.raises(ValueError, match="UTF8"):
            call(texts)
