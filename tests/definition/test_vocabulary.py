import pytest
from children import run_python

from greedy_tokenizer.definition.vocabulary import MAX_TOKEN_BYTES, MAX_TOKENS


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "vocab="),
        ({"vocab": []}, "empty"),
        ({"vocab": ["", ""]}, "empty"),
        ({"vocab": "abc"}, "list of tokens"),
        ({"vocab": ["a", 5]}, "token 1 must be a string"),
        ({"vocab": ["a", b"b"]}, "token 1 must be a string"),
        ({"vocab": ["a", "\ud800"]}, "token 1.*surrogate"),
        ({"vocab": {"a": 0, "b": 0}}, "both have id 0"),
        ({"vocab": {"a": -1}}, "'a'.*negative"),
        ({"vocab": {"a": "0"}}, "'a'.*integers"),
        ({"vocab": {"a": 10**12}}, "limit"),
        ({"vocab": ["a"] * (MAX_TOKENS + 1)}, "limit"),
        ({"vocab": ["é" * MAX_TOKEN_BYTES]}, "limit"),
        ({"vocab": ["a" * 10_000] * 10_000}, "limit"),
        ({"vocab": ["a"], "spelling": "bytes"}, "spelling"),
        ({"vocab": ["a"], "add_bos_token": True}, "needs a bos_token"),
        ({"vocab_path": "nowhere.json"}, "nowhere.json"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_vocabularies(cls, arguments, cause):
    with pytest.raises((TypeError, ValueError, FileNotFoundError), match=cause):
        cls(**arguments)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ('["a", "b', "not valid JSON"),
        ('{"a": 0, "a": 1}', "more than once"),
        ("[" * 100_000, "nested too deeply"),
        ("7", "list of tokens"),
    ],
    ids=lambda value: value[:12],
)
def test_bad_vocabulary_files(cls, tmp_path, content, cause):
    (tmp_path / "v.json").write_text(content)
    with pytest.raises(ValueError, match=f"v.json.*{cause}"):
        cls(vocab_path=tmp_path / "v.json")


def test_the_longest_token_allowed_works(cls):
    token = "".join(map(str, range(5000)))[:MAX_TOKEN_BYTES]
    tokenizer = cls(vocab=[*"0123456789", token])
    assert tokenizer.encode(token + token[:-1]) == [10, *map(int, token[:-1])]


def test_many_of_the_longest_tokens_work_in_little_memory(tmp_path):
    code = f"""
import random, resource
resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
from greedy_tokenizer import GreedyTokenizer, GreedyTokenizerFast
from transformers import PreTrainedTokenizerFast

vocab = ["".join(random.Random(n).choices("abcd", k={MAX_TOKEN_BYTES})) for n in range(40)]
GreedyTokenizer(vocab=[*vocab, *"abcd"]).save_pretrained("saved")
classes = GreedyTokenizer, GreedyTokenizerFast, PreTrainedTokenizerFast
print([cls.from_pretrained("saved").encode(vocab[7] + "b" + vocab[39]) for cls in classes])
"""
    assert run_python(code, cwd=tmp_path) == [[7, 41, 39]] * 3


def test_added_tokens_count_towards_the_limits(small):
    with pytest.raises(ValueError, match="longer than the limit"):
        small.add_tokens(["é" * MAX_TOKEN_BYTES])
    with pytest.raises(ValueError, match="add up to more than the limit"):
        small.add_tokens([f"{n:016000}" for n in range(4200)])
    assert len(small) == 266
