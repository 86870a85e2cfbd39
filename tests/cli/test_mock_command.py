import json

import real
from tokenizers import Tokenizer

from greedy_tokenizer import GreedyTokenizerFast


def test_mock_of_a_file_with_options(command, tmp_path):
    assert command("mock", real.MISTRAL, tmp_path, "--no-add-prefix-space").code == 0
    assert GreedyTokenizerFast.from_pretrained(tmp_path).tokenize("Hello world") == [
        "Hello",
        " world",
    ]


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
