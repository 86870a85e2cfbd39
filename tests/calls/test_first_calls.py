"""A process's first short texts are matched in Python, and then the kernel takes over."""

import pytest
import real
from children import run_python

from greedy_tokenizer import GreedyTokenizerFast
from greedy_tokenizer.encoding.engine import Engine

CALLS = """
import json, sys
from greedy_tokenizer import GreedyTokenizerFast
tokenizer = GreedyTokenizerFast.from_pretrained(".")
rows = [(tokenizer(text).input_ids, "numba" in sys.modules) for text in json.load(sys.stdin)]
print(json.dumps(list(zip(*rows))))
"""


@pytest.mark.parametrize("name", ["mistral", "bert"])
def test_numba_starts_only_after_a_few_short_texts(name, tmp_path):
    mock = GreedyTokenizerFast.mock_tokenizer(real.source(name))
    mock.save_pretrained(tmp_path)
    texts = [text[:300] + mock.unk_token for text in real.samples() * 40][:40]
    ids, has_started = run_python(CALLS, stdin=texts, cwd=tmp_path)
    assert ids == mock(texts).input_ids
    assert has_started == [False] * 32 + [True] * 8


def test_a_batch_ends_the_wait(monkeypatch):
    monkeypatch.setattr(Engine, "texts_left_for_python", 9)
    tokenizer = GreedyTokenizerFast(vocab=["a", "ab"], chat_template="{{ messages[0].content }}")
    chat = [{"role": "user", "content": "aba"}]
    result = tokenizer.apply_chat_template(chat, return_dict=True, return_tensors="np")
    assert (result.input_ids.tolist(), Engine.texts_left_for_python) == ([[1, 0]], 8)
    assert (tokenizer(["aba"]).input_ids, Engine.texts_left_for_python) == ([[1, 0]], 7)
    assert (tokenizer(["ab", "a"]).input_ids, Engine.texts_left_for_python) == ([[1], [0]], 0)


def test_errors_are_the_same_in_the_first_calls(cls, monkeypatch):
    for text, cause in ("aX", "'X' .* at position 1"), ("a\ud800", "lone surrogate"):
        monkeypatch.setattr(Engine, "texts_left_for_python", 9)
        with pytest.raises(ValueError, match=cause):
            cls(vocab=["a"]).encode(text)
