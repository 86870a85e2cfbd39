import json
import os
import subprocess
import sys

import pytest
import real
from chat_shapes import SHAPES
from tokenizers import Tokenizer

from greedy_tokenizer import GreedyTokenizerFast


def test_mock_of_a_file_with_options(command, tmp_path):
    assert command("mock", real.MISTRAL, tmp_path, "--no-add-prefix-space").code == 0
    assert GreedyTokenizerFast.from_pretrained(tmp_path).tokenize("Hello world") == [
        "Hello",
        " world",
    ]


@pytest.mark.parametrize(
    ("flags", "space"), [([], "▁"), (["--no-substitute-space"], "▁"), (["--substitute-space"], " ")]
)
def test_how_spaces_are_written(command, tmp_path, flags, space):
    assert command("mock", real.MISTRAL, tmp_path, *flags).code == 0
    assert GreedyTokenizerFast.from_pretrained(tmp_path).tokenize("Hello") == [f"{space}Hello"]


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


@pytest.fixture
def letters(tmp_path):
    (tmp_path / "letters.json").write_text(json.dumps([*map(chr, range(128)), "\n\n"]))
    return tmp_path / "letters.json"


def test_a_chat_tokenizer_without_python(command, tmp_path):
    template = SHAPES["chatml"].template + "\n"
    (tmp_path / "chat.jinja").write_text(template, "utf-8-sig", newline="\r\n")
    tokens = "--special-token", "<|im_start|>", "--eos-token", "<|im_end|>", "--pad-token", "<pad>"
    arguments = "mock", real.GPT2, tmp_path / "out", "--chat-template", tmp_path / "chat.jinja"
    assert "'assis' (id 20297)" in command(*arguments, *tokens).out
    mock = GreedyTokenizerFast.from_pretrained(tmp_path / "out")
    assert (mock.chat_template, mock.eos_token, mock.pad_token) == (template, "<|im_end|>", "<pad>")
    assert mock.tokenize("<|im_start|>assistant") == ["<|im_start|>", "ass", "istant"]
    assert "Retired" not in command(*arguments, "--force", "--no-retire-tokens").out


def test_special_tokens_join_the_sources(command, tmp_path):
    assert command("mock", real.HUB["smollm2"], tmp_path, "--special-token", "<new>").code == 0
    special = GreedyTokenizerFast.from_pretrained(tmp_path).all_special_tokens
    assert set(special) == {*real.source("smollm2").all_special_tokens, "<new>"}


@pytest.mark.parametrize("typed", [r"\n\n", "\n\n"])
def test_a_role_is_text(command, letters, tmp_path, typed):
    assert command("mock", letters, tmp_path / "out", "--eos-token", typed).code == 0
    assert GreedyTokenizerFast.from_pretrained(tmp_path / "out").eos_token_id == 128


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "is not a file"),
        (b"", "is empty"),
        (b"\xff\xfe{\x00", "not UTF-8"),
        (b"\n{% for m in messages %}", "line 2: not Jinja"),
        (b"{{ messages[0].content.missing() }}", "fails on a user's message"),
        (b"Hello", "never writes the content"),
        (b'{"chat_template": "{{ messages }}"}', "is JSON"),
    ],
)
def test_a_bad_template_writes_nothing(command, letters, tmp_path, content, message):
    if content is not None:
        (tmp_path / "chat.jinja").write_bytes(content)
    outcome = command("mock", letters, tmp_path / "out", "--chat-template", tmp_path / "chat.jinja")
    assert message in outcome.error
    assert not (tmp_path / "out").exists()


def test_no_harm_is_foretold_where_the_ids_stay(command, tmp_path):
    (tmp_path / "model.safetensors").write_text("weights")
    real.source("wordlevel").save_pretrained(tmp_path)
    assert "differ" not in command("mock", tmp_path, tmp_path).error
    assert command("mock", tmp_path, tmp_path, "--force")[::2] == (0, "")


def test_whispers_tokenizer_is_not_replaced_in_silence(command, letters, tmp_path):
    real.source("whisper").save_pretrained(tmp_path)
    assert "speech pipeline needs" in command("mock", letters, tmp_path).error
    assert "speech pipeline needs" in command("mock", tmp_path, tmp_path, "--force").err


def test_a_greedy_folder_has_no_word_boundaries_to_keep(command, gpt2, tmp_path):
    gpt2.save_pretrained(tmp_path)
    assert "greedy" in command("mock", tmp_path, tmp_path / "out", "--keep-word-boundaries").error


def test_another_tokenizers_files_go_with_it(command, letters, tmp_path):
    go = ["merges.txt", "tekken.json", "tokenizer.model.v3", "vocab.json"]
    stay = ["consolidated.safetensors", "rwkv_vocab_v20230424.txt"]
    for name in go + stay:
        (tmp_path / name).write_text('["a"]')
    assert f"deletes {', '.join(go)}" in command("mock", letters, tmp_path).error
    assert "move the file" in command("mock", tmp_path / "vocab.json", tmp_path, "--force").error
    assert all((tmp_path / name).exists() for name in go)
    assert ", ".join(go) in command("mock", letters, tmp_path, "--force").out
    assert [name for name in go + stay if (tmp_path / name).exists()] == stay


def test_offline_the_commit_is_from_the_cache(command, tmp_path):
    assert command("mock", real.GPT2, tmp_path / "online").code == 0
    arguments = sys.executable, "-m", "greedy_tokenizer", "mock", real.GPT2, tmp_path / "offline"
    subprocess.run(arguments, env=os.environ | {"HF_HUB_OFFLINE": "1"}, check=True)
    online, offline = (
        GreedyTokenizerFast.from_pretrained(tmp_path / name).origin
        for name in ("online", "offline")
    )
    assert (online["license"], online["restricted"]) == ({"license": "mit"}, False)
    assert (offline["name"], offline["commit"]) == (real.GPT2, online["commit"])
    assert "restricted" not in offline
