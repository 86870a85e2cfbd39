import copy
import gzip
import io
import json
from importlib.resources import files

import pytest
import real

from greedy_tokenizer import GreedyTokenizerFast
from greedy_tokenizer.corpus.counting import count_inputs
from greedy_tokenizer.corpus.formats import base


@pytest.fixture
def count(command, tmp_path, monkeypatch):
    GreedyTokenizerFast(vocab=["a", "ab", "\n", "<", ">"], eos_token="<a>").save_pretrained(
        tmp_path / "t"
    )
    monkeypatch.chdir(tmp_path)

    def call(*arguments, stdin=b""):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        return command("count", "t", *arguments)

    return call


def test_each_input_and_the_total(count, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.jsonl").write_text('{"text": "abab"}\n{"text": ""}\n')
    (tmp_path / "in/b.txt").write_text("ab")
    (tmp_path / "\x1b.txt").write_text("<a>")
    assert [line.split() for line in count("in", "\x1b.txt").out.splitlines()] == [
        ["documents", "tokens", "bytes/token", "input"],
        ["3", "3", "2.000", "in"],
        ["1", "3", "1.000", r"\x1b.txt"],
        ["4", "6", "1.500", "total"],
    ]
    report = json.loads(count("in", "\x1b.txt", "--json", "--parse-special-tokens").out)
    assert (report["tokens"], report["documents"], report["bytes"]) == (4, 4, 9)
    assert [each["tokens"] for each in report["inputs"]] == [3, 1]


def test_standard_input(count):
    def tokens(*options, stdin):
        return json.loads(count("--json", *options, stdin=stdin).out)["tokens"]

    assert tokens(stdin=b"ab\r\na\n") == 4
    assert tokens("-", "--lines", stdin=gzip.compress(b"ab\na\n")) == 2
    assert tokens(stdin=b"") == 0
    rows = b'{"text": "a"}\n{"text": null}\n'
    assert tokens("--format", "jsonl", "--skip-bad-rows", stdin=rows) == 1
    assert "error: standard input: line 2: " in count("--format", "jsonl", stdin=rows).error


@pytest.mark.parametrize("name", ["gpt2", "mistral", "t5", "bert"])
def test_another_tokenizer_counts_a_long_file_as_it_would_whole(name, tmp_path, monkeypatch):
    tokenizer = copy.deepcopy(real.source(name))  # transformers leaves a call's options in place
    text = "\n".join(real.samples()).replace("\r", "") + "</s>[SEP]"
    (tmp_path / "a.txt").write_bytes(text.replace("\n", "\r\n").encode())
    monkeypatch.setattr(base, "BATCH_BYTES", 4999)
    monkeypatch.setenv("RAYON_NUM_THREADS", "1")
    parts = []
    (totals,) = count_inputs(tokenizer, [str(tmp_path / "a.txt")], on_ids=parts.append)
    ids = tokenizer(text, add_special_tokens=False, split_special_tokens=True).input_ids
    assert [each for part in parts for each in part.tolist()] == ids
    assert totals[:3] == (1, len(ids), len(text.encode()))
    assert len(parts) > 3


def test_a_tekken_file_counts_as_mistral_common_does(command, tmp_path):
    from mistral_common.tokens.tokenizers.tekken import Tekkenizer

    text, path = "Words, [INST] and 好", tmp_path / "tekken.json"
    path.write_bytes((files("mistral_common") / "data/tekken_240718.json").read_bytes())
    (tmp_path / "a.txt").write_text(text, "utf-8")
    report = json.loads(command("count", path, tmp_path / "a.txt", "--json").out)
    assert report["tokens"] == len(Tekkenizer.from_file(path).encode(text, bos=False, eos=False))
