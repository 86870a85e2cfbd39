import io
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import real

from greedy_tokenizer.version import __version__


def test_mock_and_show(command, tmp_path, monkeypatch):
    assert command("mock", real.GPT2, tmp_path / "out").code == 0
    shown = command("show", tmp_path / "out", "Hello world", "--json")
    assert json.loads(shown.out) == {"ids": [15496, 995], "tokens": ["Hello", "Ġworld"]}
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"\xef\xbb\xbfHello\x1b[b]")))
    assert command("show", tmp_path / "out").out.startswith("Hello[15496] \\x1b[215] [[58] b[65]")
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm-256color")
    assert "\x1b[" in command("show", tmp_path / "out", "Hello").out


def test_errors_are_one_line(command, tmp_path):
    (tmp_path / "empty.json").touch()
    (tmp_path / "ab.json").write_text('["a", "b"]')
    assert "is empty" in command("mock", tmp_path / "empty.json", tmp_path / "out").error
    assert "no file or folder" in command("mock", tmp_path / "missing.txt", tmp_path / "out").error
    (tmp_path / "empty").mkdir()
    assert "has no tokenizer_config.json" in command("show", tmp_path / "empty", "a").error
    assert "cannot encode 'c'" in command("show", tmp_path / "ab.json", "abc").error
    assert "only a repo on the Hub" in command("show", tmp_path, "a", "--revision", "v1").error
    assert "Missing argument" in command("mock").error
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("text", ["-5", "- an item"])
def test_a_text_may_begin_with_a_dash(command, tmp_path, text):
    (tmp_path / "v.json").write_text(json.dumps([text]))
    assert json.loads(command("show", tmp_path / "v.json", text, "--json").out)["tokens"] == [text]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "Missing command"),
        ("shw", "Did you mean 'show'"),
        ("show a --jsn", "--json"),
        ("encode a b", "--output"),
        ("encode a b --output c --threads 0", "--threads"),
        ("encode a b --output c --no-eos --eos-token x", "exclude each other"),
    ],
)
def test_a_wrong_command_line_exits_with_2(command, arguments, cause):
    outcome = command(*arguments.split())
    assert outcome.code == 2
    assert cause in outcome.error


@pytest.mark.parametrize(
    ("raised", "code", "printed"),
    [
        (ValueError("Pass trust_remote_code=True."), 1, "Pass --trust-remote-code."),
        (ValueError("set `trust_remote_code=True` to"), 1, "set --trust-remote-code to"),
        (ValueError("Set unk_token, or"), 1, "Set `mock --unk-token`, or"),
        (ValueError("add_prefix_space=False"), 1, "`mock --no-add-prefix-space`"),
        (ValueError("'unk_token' in unk_token.txt"), 1, "'unk_token' in unk_token.txt"),
        (EOFError(), 1, "EOFError"),
        (KeyboardInterrupt(), 130, None),
    ],
)
def test_errors_name_flags(command, monkeypatch, raised, code, printed):
    def fail(*arguments):
        raise raised

    monkeypatch.setattr("greedy_tokenizer.opening.tokenizer.open_as_is", fail)
    error = f"greedy-tokenizer: error: {printed}\n" if printed else ""
    assert command("show", "any", "text") == (code, "", error)


def test_version(command):
    assert command("--version") == (0, f"greedy-tokenizer {__version__}\n", "")


def test_help_imports_nothing_slow():
    arguments = [sys.executable, "-X", "importtime", "-m", "greedy_tokenizer", "encode", "--help"]
    done = subprocess.run(arguments, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "--context-length" in done.stdout
    assert imported & {"typer", "transformers", "numpy", "pyarrow"} == {"typer"}


def test_the_transcripts_in_the_docs(command, gpt2, tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/cli.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    gpt2.save_pretrained("gpt2-greedy")
    transcripts = re.findall(r"\$ greedy-tokenizer (.+)\n([^$`]*)", page)
    assert len(transcripts) == 4
    for call, printed in transcripts:
        assert command(*shlex.split(call)).out.split() == printed.split()
