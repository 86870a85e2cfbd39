import io
import json

import pytest
import real
from tokenizers import Tokenizer

from greedy_tokenizer import GreedyTokenizerFast
from greedy_tokenizer.tools.comparison import Tally


def test_mock_and_show(command, tmp_path, monkeypatch):
    assert command("mock", real.GPT2, tmp_path / "out").code == 0
    shown = command("show", tmp_path / "out", "Hello world", "--json")
    assert json.loads(shown.out) == {"ids": [15496, 995], "tokens": ["Hello", "Ġworld"]}
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"\xef\xbb\xbfHello\x1b[b]")))
    assert command("show", tmp_path / "out").out.startswith("Hello[15496] \\x1b[215] [[58] b[65]")
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm-256color")
    assert "\x1b[" in command("show", tmp_path / "out", "Hello").out


def test_mock_of_a_file_with_options(command, tmp_path):
    assert command("mock", real.MISTRAL, tmp_path, "--no-add-prefix-space").code == 0
    assert GreedyTokenizerFast.from_pretrained(tmp_path).tokenize("Hello world") == [
        "Hello",
        " world",
    ]


def test_show_says_when_it_mocks(command):
    assert "is not greedy" in command("show", real.GPT2, "Hello").err


def test_mock_never_overwrites_unasked(command, tmp_path):
    (tmp_path / "tokenizer.json").write_text("mine")
    assert "already has tokenizer.json" in command("mock", real.GPT2, tmp_path).error
    (tmp_path / "model.safetensors").write_text("weights")
    assert "model weights and their tokenizer" in command("mock", real.GPT2, tmp_path).error
    assert (tmp_path / "tokenizer.json").read_text() == "mine"
    assert "model weights" in command("mock", real.GPT2, tmp_path, "--force").err
    assert Tokenizer.from_file(f"{tmp_path}/tokenizer.json").encode("Hello").ids == [15496]


def test_a_sources_code_runs_only_when_trusted(command, tmp_path):
    config = {"tokenizer_class": "Odd", "auto_map": {"AutoTokenizer": ["odd.Odd", None]}}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(config))
    (tmp_path / "odd.py").write_text("raise ValueError('the code ran')")
    assert "the code ran" not in command("mock", tmp_path, tmp_path / "out").error
    assert (
        "the code ran" in command("mock", tmp_path, tmp_path / "out", "--trust-remote-code").error
    )


def test_errors_are_one_line(command, tmp_path):
    (tmp_path / "empty.json").touch()
    (tmp_path / "ab.json").write_text('["a", "b"]')
    assert "is empty" in command("mock", tmp_path / "empty.json", tmp_path / "out").error
    assert "no file or folder" in command("mock", tmp_path / "missing.txt", tmp_path / "out").error
    assert "cannot encode 'c'" in command("show", tmp_path / "ab.json", "abc").error
    assert "required" in command("mock").error
    assert not (tmp_path / "out").exists()


def test_compare(command, tmp_path):
    (tmp_path / "a.txt").write_text(real.text("code")[:30_000], "utf-8")
    report = json.loads(command("compare", real.GPT2, tmp_path / "a.txt", "--json").out)
    source, greedy, in_words = (report[name] for name in ("source", "greedy", "greedy_in_words"))
    assert report["bytes"] == 30_000
    assert (
        0.8
        < greedy["identical_share"]
        < in_words["identical_share"]
        < source["identical_share"]
        == 1
    )
    assert (greedy["unknown_rate"], greedy["round_trip_share"]) == (0, 1)
    assert all("".join(d["source"]) == "".join(d["greedy"]) for d in greedy["differences"])
    assert "Commonest differences" in command("compare", real.GPT2, tmp_path / "a.txt").out

    (tmp_path / "b.txt").write_text("plain 你好\n", "utf-8")
    report = json.loads(command("compare", real.HUB["t5"], tmp_path / "b.txt", "--json").out)
    assert (report["greedy"]["unknown_rate"], report["greedy"]["round_trip_share"]) == (
        pytest.approx(1 / 3),
        0,
    )
    (tmp_path / "c.txt").write_bytes(b"\xff")
    assert "c.txt: not UTF-8" in command("compare", real.GPT2, tmp_path / "c.txt").error


def test_tokens_are_identical_only_in_the_same_place():
    tally = Tally(None)
    # With a=0, aa=1 and b=2: a|aa|b against aa|a|b.
    tally.align([0, 1, 2], [1, 0, 2], lengths=[1, 2, 1])
    assert (tally.identical, tally.differences) == (1, {((0, 1), (1, 0)): 1})
