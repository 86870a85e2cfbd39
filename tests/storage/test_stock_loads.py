"""A saved folder in the hands of transformers' own classes."""

import json
import logging
from itertools import product

import pytest
import real
import transformers
from tokenizers import Tokenizer
from transformers import AutoTokenizer

from greedy_tokenizer import GreedyTokenizerFast

TEXT = "Hello callbacks, 好"


def stock_load(folder, **options):
    return AutoTokenizer.from_pretrained(folder, trust_remote_code=False, **options)


@pytest.fixture(scope="module")
def roberta(tmp_path_factory):
    folder = tmp_path_factory.mktemp("roberta")
    GreedyTokenizerFast.mock_tokenizer(real.source("roberta")).save_pretrained(folder)
    return folder


def test_flags_that_the_stock_class_ignored_and_saved_change_no_ids(cls, roberta, tmp_path):
    stock_load(roberta, add_prefix_space=True, add_eos_token=False).save_pretrained(tmp_path)
    expected = stock_load(tmp_path).encode(TEXT)
    assert cls.from_pretrained(tmp_path).encode(TEXT) == expected
    assert cls.from_pretrained(tmp_path, add_prefix_space=True).tokenize("Hello") == ["ĠHello"]


@pytest.mark.parametrize(
    ("source", "kind"), [("gpt2", "GPT2"), ("mistral", "Llama"), ("t5", "T5"), ("bert", "Bert")]
)
def test_the_models_own_class_gives_our_ids_or_an_error(source, kind, tmp_path):
    ours = GreedyTokenizerFast.mock_tokenizer(real.source(source))
    ours.save_pretrained(tmp_path)
    load = getattr(transformers, f"{kind}TokenizerFast").from_pretrained
    if real.IS_V4:
        assert load(tmp_path).encode(TEXT) == ours.encode(TEXT)
    else:
        with pytest.raises((OSError, TypeError, KeyError)) as failure:
            load(tmp_path)
        # T5's class fails sooner, on a vocabulary without scores.
        assert ("LOAD-IT-WITH-AutoTokenizer" in str(failure.value.__context__)) == (kind != "T5")


@pytest.mark.parametrize("options", [{}, {"trust_remote_code": False}])
def test_the_config_gives_no_consent_to_run_code(small, tmp_path, options):
    small.save_pretrained(tmp_path)
    assert "trust_remote_code" not in (tmp_path / "tokenizer_config.json").read_text()
    (tmp_path / "tokenization_greedy.py").write_text("raise SystemExit('the code ran')")
    for kind in AutoTokenizer, type(small):
        assert kind.from_pretrained(tmp_path, **options).encode("hello") == [260]


@pytest.mark.parametrize("options", [{}, {"fix_mistral_regex": True}])
def test_a_large_vocabulary_beside_an_old_mistral_config(
    cls, tmp_path, caplog, monkeypatch, options
):
    monkeypatch.setattr(logging.getLogger("transformers"), "propagate", True)
    vocab = ["a 1", *map("".join, product("0123456789", repeat=5)), "a", " ", "1"]
    cls(vocab=vocab).save_pretrained(tmp_path)
    config = {"model_type": "mistral", "transformers_version": "4.50.0"}
    (tmp_path / "config.json").write_text(json.dumps(config))
    loaded = cls.from_pretrained(tmp_path, **options)
    assert loaded.encode("a 100000") == [0, 1]
    assert "fix_mistral_regex" not in caplog.text
    loaded.save_pretrained(tmp_path)
    assert "fix_mistral_regex" not in (tmp_path / "tokenizer_config.json").read_text()


@pytest.mark.parametrize("name", ["gpt2", "roberta", "mistral", "t5", "bert"])
def test_sglang_finds_no_component_to_repair(name, tmp_path):
    """It replaces a loaded tokenizer's components if their types are not those in the file."""
    GreedyTokenizerFast.mock_tokenizer(real.source(name)).save_pretrained(tmp_path)
    in_file = Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    loaded = GreedyTokenizerFast.from_pretrained(tmp_path).backend_tokenizer
    for section in "pre_tokenizer", "decoder":
        assert type(getattr(loaded, section)) is type(getattr(in_file, section))


def test_what_the_stock_class_saved_gets_its_code_back_from_ours(small, tmp_path):
    small.save_pretrained(tmp_path / "a")
    stock_load(tmp_path / "a").save_pretrained(tmp_path / "b")
    type(small).from_pretrained(tmp_path / "b").save_pretrained(tmp_path / "b")
    config = json.loads((tmp_path / "b/tokenizer_config.json").read_bytes())
    for reference in config["auto_map"]["AutoTokenizer"]:
        module, name = reference.split(".")
        assert f"class {name}(" in (tmp_path / f"b/{module}.py").read_text("utf-8")
