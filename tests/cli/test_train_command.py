import gzip
import json
import re

import numpy as np
import pytest
import real

from greedy_tokenizer import GreedyTokenizerFast
from greedy_tokenizer.training import train

TEXT = real.text("prose")


@pytest.fixture(autouse=True)
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.txt").write_bytes(TEXT.encode())


@pytest.fixture
def run(command):
    return lambda *arguments, size=600: command(
        "train", "--vocab-size", size, "--output", "out", *arguments
    )


def test_from_a_file_to_a_bin_file_and_an_export(run, command, tmp_path):
    outcome = run("a.txt")
    assert (outcome.code, outcome.err) == (0, "")
    tokenizer = GreedyTokenizerFast.from_pretrained("out")
    assert tokenizer.get_vocab() == train([TEXT], 600).get_vocab()

    ids = tokenizer.encode(TEXT)
    held_out = float(re.search(r"bytes per token +([\d.]+) on", outcome.out)[1])
    assert held_out == pytest.approx(len(TEXT) / len(ids), rel=0.2)
    unused = float(re.search(r"unused ids +([\d.]+)%", outcome.out)[1])
    assert unused == pytest.approx(100 * (599 - len(set(ids))) / 600, abs=1)

    assert command("encode", "out", "a.txt", "--output", "data").code == 0
    assert np.fromfile("data.bin", np.uint16).tolist() == [*ids, 0]
    assert command("export", "out", "vocab.txt", "--to", "rwkv").code == 0
    assert GreedyTokenizerFast.from_vocab_file("vocab.txt").encode(TEXT) == ids


def test_it_reads_what_encode_reads(run, tmp_path):
    documents = TEXT.split("\n\n")
    lines = "".join(json.dumps({"body": document}) + "\r\n" for document in documents)
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    assert run("a.jsonl.gz", "--column", "body", "--threads", 1).code == 0
    assert (
        GreedyTokenizerFast.from_pretrained("out").get_vocab() == train(documents, 600).get_vocab()
    )


def test_special_tokens_and_a_chat_template(run, tmp_path):
    (tmp_path / "chat.jinja").write_text("<u>{{ messages[0].content }}{{ eos_token }}")
    options = "--eos-token", "</s>", "--special-token", "<u>", "--chat-template", "chat.jinja"
    assert run("a.txt", *options).code == 0
    tokenizer = GreedyTokenizerFast.from_pretrained("out")
    chat = tokenizer.apply_chat_template([{"role": "user", "content": "a"}], tokenize=False)
    assert (len(tokenizer), tokenizer.encode(chat)) == (600, [599, 98, 0])


def test_a_templates_markers_must_be_special_tokens(run, tmp_path):
    (tmp_path / "chat.jinja").write_text("<|im_start|>{{ messages[0].content }}<|im_end|>")
    error = run("a.txt", "--chat-template", "chat.jinja").error
    assert "'<|im_start|>', '<|im_end|>'" in error
    assert "--special-token" in error


def test_bytes_per_token_comes_with_its_spread(run, tmp_path):
    text = "".join(map(real.text, ["prose", "code", "ru", "zh_Hans"]))
    (tmp_path / "a.txt").write_bytes(text.encode())
    errors = []
    for seed in range(8):
        out = run("a.txt", "--seed", seed, "--force").out
        held_out, spread = map(float, re.search(r"([\d.]+) on .*±([\d.]+)%", out).groups())
        whole = len(text.encode()) / len(GreedyTokenizerFast.from_pretrained("out").encode(text))
        errors.append(abs(held_out / whole - 1) / (spread / 100))
    assert 0.2 < np.mean(errors) < 0.8  # 0.4 is expected, as the spread is two standard errors


def test_it_extends_a_base(run, tmp_path):
    (tmp_path / "ru.txt").write_bytes(real.text("ru").encode())
    outcome = run("ru.txt", "--base", real.WORLD, size=65_830)
    assert (outcome.code, outcome.err) == (0, "")
    before, after = map(float, re.findall(r"([\d.]+) (?:before|after)", outcome.out))
    assert after > 1.1 * before
    extended = GreedyTokenizerFast.from_pretrained("out")
    assert extended.encode("Hello world") == [33155, 40213]
    assert (extended.origin["extended"], extended.origin["name"]) == (300, real.WORLD.name)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([real.WORLD], "--vocab-size counts the base's ids too, so it must be above 65,530"),
        ([real.WORLD, "--eos-token", "</s>"], "--eos-token cannot be set here"),
        ([real.GPT2], "mock"),
    ],
)
def test_a_base_that_does_not_fit_is_refused(run, options, message):
    assert message in run("a.txt", "--base", *options).error


def test_it_tells_of_a_sample_and_of_a_small_text(run):
    outcome = run("a.txt", "--sample-bytes", 10_000, "--seed", 7, size=50_000)
    assert outcome.code == 0
    assert "sample of 0.01 MB of the text, drawn with seed 7" in outcome.err
    assert "too small for 50,000 ids" in outcome.err
    assert "too little text to hold any out" in outcome.out


@pytest.mark.parametrize(
    ("name", "content", "size", "message"),
    [
        ("b.txt", b"", 600, "no text"),
        ("b.txt", b"caf\xe9 au lait", 600, "b.txt"),
        ("b.jsonl", b'{"text": "a"}\n{"text": \n', 600, "line 2"),
        ("b.txt", b"text", 256, "--vocab-size must be at least 257"),
    ],
)
def test_bad_input_writes_nothing(run, tmp_path, name, content, size, message):
    (tmp_path / name).write_bytes(content)
    assert message in run(name, size=size).error
    assert not (tmp_path / "out").exists()


def test_bad_rows_can_be_skipped(run, tmp_path):
    (tmp_path / "b.jsonl").write_text(json.dumps({"text": TEXT}) + '\n{"text": null}\n')
    assert "--skip-bad-rows" in run("b.jsonl").error
    assert run("b.jsonl", "--skip-bad-rows").code == 0
    assert GreedyTokenizerFast.from_pretrained("out").get_vocab() == train([TEXT], 600).get_vocab()


def test_it_replaces_a_tokenizer_only_by_force(run):
    assert run("a.txt", size=300).code == 0
    assert "--force" in run("a.txt").error
    assert len(GreedyTokenizerFast.from_pretrained("out")) == 300
    assert run("a.txt", "--force").code == 0
    assert len(GreedyTokenizerFast.from_pretrained("out")) == 600


def test_it_does_not_read_a_tokenizer_as_text(run, tmp_path):
    arguments = ".", "--format", "text", "--force"
    assert run(*arguments).code == 0
    first = (tmp_path / "out/tokenizer.json").read_bytes()
    assert run(*arguments).code == 0
    assert (tmp_path / "out/tokenizer.json").read_bytes() == first


def test_an_output_that_cannot_be_a_folder_is_refused_before_reading(run):
    assert "a.txt is a file" in run("missing.txt", "--output", "a.txt/out").error
