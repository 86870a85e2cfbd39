import io
import json
import os
import re
import subprocess
import sys

import pytest
import real
from hypothesis import example, given, settings
from hypothesis import strategies as st
from reference import BYTE_TOKENS

from greedy_tokenizer import GreedyTokenizerFast

PROGRAM = sys.executable, "-m", "greedy_tokenizer"


@pytest.fixture
def plain(tmp_path):
    (tmp_path / "plain.json").write_text(json.dumps([*BYTE_TOKENS, "ab", "\r\n", " .", "好"]))
    return tmp_path / "plain.json"


@pytest.fixture
def piped(command, monkeypatch):
    def run(data, *arguments):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
        return command(*arguments)

    return run


@settings(max_examples=15)
@given(text=st.text())
@example(text="\ufeffab .\r\n\r好\n\x00\x1b[2J <0x41>")
@example(text="")
def test_decode_gives_back_what_show_read(piped, plain, text):
    ids = piped(text.encode(), "show", plain, "--ids").out
    assert piped(ids.encode(), "decode", plain) == (0, text, "")


@pytest.mark.parametrize("name", ["gpt2", "t5", "bert"])
def test_any_tokenizer_is_taken_as_it_is(command, name):
    source, text = real.source(name), "Use the callbacks ."
    ids = source.encode(text)
    assert command("show", real.HUB[name], text, "--ids") == (0, " ".join(map(str, ids)) + "\n", "")
    shown = re.findall(r"\[(\d+)\] ", command("show", real.HUB[name], text).out)
    assert list(map(int, shown)) == ids
    decoded = source.decode(ids, clean_up_tokenization_spaces=False)
    assert command("decode", real.HUB[name], *ids).out == decoded


def test_a_sentencepiece_model(command):
    assert command("show", real.MISTRAL, "Hello\n").out.startswith(" Hello[22557] \\n[13]")
    assert command("decode", real.MISTRAL, 22557, 13).out == "Hello\n"


def test_a_text_that_names_a_file(command, plain):
    outcome = command("show", plain, plain, "--ids")
    assert f"show {plain} < {plain}" in outcome.err
    assert command("decode", plain, outcome.out).out == str(plain)
    assert command("show", plain, "ab" * 3000).err == ""


@pytest.mark.parametrize("typed", [b"[256, 257]\n", b"\xef\xbb\xbf256\r\n\r\n257\r\n", b"256,257"])
def test_ids_as_people_paste_them(piped, plain, typed):
    assert piped(typed, "decode", plain).out == "ab\r\n"


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        ("97 260", 1, "has no id 260"),
        ("97 -100", 1, "'-100' is not an id"),
        ("1.0", 1, "'1.0' is not an id"),
        ("9" * 5000, 1, "is not an id"),
        ("--corpus missing --document 0", 1, "missing"),
        ("--corpus out", 2, "go together"),
        ("1 --corpus out --document 0", 2, "exclude each other"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_ids(command, plain, arguments, code, cause):
    outcome = command("decode", plain, *arguments.split())
    assert (outcome.code, outcome.out) == (code, "")
    assert cause in outcome.error


def test_a_document_of_a_corpus(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    GreedyTokenizerFast(vocab=["<e>", *BYTE_TOKENS], eos_token="<e>").save_pretrained("saved")
    (tmp_path / "a.txt").write_text("one\ntwo 好\n", "utf-8")
    assert command("encode", "saved", "a.txt", "--lines", "--output", "out").code == 0
    arguments = "decode", "saved", "--corpus", "out", "--document"
    assert command(*arguments, 1).out == "two 好<e>"
    for number in 2, -1:
        assert f"no document {number}: out has 2" in command(*arguments, number).error


def test_a_terminal_obeys_no_token(command, plain, monkeypatch):
    monkeypatch.setattr("_pytest.capture.CaptureIO.isatty", lambda self: True)
    ids = "\x1b[2J\r\x9b\t好\n.".encode()
    assert command("decode", plain, *ids).out == "\\x1b[2J\\r\\u009b\t好\n.\n"


def test_a_closed_pipe_is_quiet(plain):
    reading, writing = os.pipe()
    os.close(reading)
    child = subprocess.run(
        [*PROGRAM, "decode", plain, "97"], stdout=writing, stderr=subprocess.PIPE
    )
    os.close(writing)
    assert (child.returncode, child.stderr) == (141, b"")
