import re
import subprocess
import sys
from pathlib import Path

import pytest
import real
from exports import tiny
from rwkv.rwkv_tokenizer import TRIE_TOKENIZER

from greedy_tokenizer import GreedyTokenizerFast
from greedy_tokenizer.exporting import TARGETS, to_gguf


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tiny().save_pretrained("saved")
    return "saved"


def files_in(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("target", TARGETS)
def test_nothing_is_overwritten_unasked(command, saved, tmp_path, target):
    arguments = "export", saved, "new/out", "--to", target
    assert command(*arguments)[:2] == (0, f"Exported 270 ids for {target} to new/out\n")
    exported = files_in(tmp_path)
    for path in (tmp_path / "new").rglob("*"):
        if path.is_file():
            path.write_text("mine")
    mine = files_in(tmp_path)
    assert "--force" in command(*arguments).error
    assert files_in(tmp_path) == mine
    assert command(*arguments, "--force").code == 0
    assert files_in(tmp_path) == exported


def test_a_folders_other_files_stay(command, saved, tmp_path):
    (tmp_path / "web").mkdir()
    (tmp_path / "web/model.onnx").write_text("weights")
    assert command("export", saved, "web", "--to", "Transformers.JS").code == 0
    assert len(files_in(tmp_path / "web")) == 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("out --to onnx", "not one of rwkv, gguf, transformers.js"),
        ("out", "--to"),
        ("out --to rwkv --model saved/tokenizer.json", "--to gguf only"),
        ("out --to gguf --model missing", "does not exist"),
        ("saved --to transformers.js --force", "the tokenizer itself"),
        (". --to gguf --force", "is not a file"),
        ("saved/tokenizer.json --to transformers.js --force", "is not a folder"),
    ],
)
def test_mistakes(command, saved, tmp_path, arguments, cause):
    before = files_in(tmp_path)
    assert cause in command("export", saved, *arguments.split()).error
    assert files_in(tmp_path) == before


def test_an_interrupted_export_leaves_the_old_file(command, saved, tmp_path, monkeypatch):
    def write_half(job, path):
        path.write_text("half")
        raise KeyboardInterrupt

    (tmp_path / "out").write_text("old")
    before = files_in(tmp_path)
    monkeypatch.setattr(to_gguf, "write", write_half)
    assert command("export", saved, "out", "--to", "gguf", "--force").code == 130
    assert files_in(tmp_path) == before


def test_no_bos_eos(command, tmp_path):
    tiny(add_eos_token=True).save_pretrained(tmp_path / "saved")
    arguments = "export", tmp_path / "saved", tmp_path / "out", "--to", "gguf"
    assert "--no-bos-eos" in command(*arguments).error
    assert command(*arguments, "--no-bos-eos").code == 0
    assert GreedyTokenizerFast.from_vocab_file(tmp_path / "out").encode("abc") == [258]


def test_the_remedy_for_a_prefix_space_works_on_a_saved_mock(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command("mock", real.MISTRAL, "spaced")
    refusal = command("export", "spaced", "out", "--to", "rwkv").error
    assert re.search(r"because of its prefix space \(`mock --no-add-prefix-space`[^;]*$", refusal)
    assert command("mock", "spaced", "plain", "--no-add-prefix-space").code == 0
    assert command("export", "plain", "out", "--to", "rwkv").code == 0
    assert TRIE_TOKENIZER("out").encode("Hello world") == [16230, 1526]


def test_without_the_gguf_package(command, saved, monkeypatch):
    monkeypatch.setitem(sys.modules, "gguf", None)
    assert "pip install gguf" in command("export", saved, "out", "--to", "gguf").error


def test_a_killed_exports_folder_goes_and_a_running_ones_stays(command, saved, tmp_path):
    stalls = """
import sys
from greedy_tokenizer.cli.app import main
from greedy_tokenizer.exporting import to_rwkv
to_rwkv.write = lambda job, path: (path.write_text("half"), print(flush=True), sys.stdin.read())
main(["export", "saved", "first", "--to", "rwkv"])
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", stalls], **pipes) as child:
        child.stdout.readline()
        assert command("export", saved, "second", "--to", "rwkv").code == 0
        child.kill()
    assert [path.read_text() for path in tmp_path.glob(".*/draft")] == ["half"]
    assert command("export", saved, "third", "--to", "rwkv").code == 0
    assert {path.name for path in tmp_path.iterdir()} == {"saved", "second", "third"}


def test_the_commands_in_the_docs(command, tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/exporting.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    lines = re.findall("\ngreedy-tokenizer (.+)", page)
    assert [command(*line.split()).code for line in lines] == [0, 0, 0, 0]
