import json
import re
import runpy
from pathlib import Path

import pytest
import real

from greedy_tokenizer import GreedyTokenizerFast, extend_embeddings, train

pytestmark = pytest.mark.consumers

SHORT = ["--steps", 12, "--batch-size", 2, "--passage-chars", 100, "--held-out", 6]


@pytest.fixture(scope="module")
def script():
    return runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "recover.py"))


@pytest.fixture(scope="module")
def tiny_model(tmp_path_factory):
    from transformers import GPT2Config, GPT2LMHeadModel, set_seed

    folder = tmp_path_factory.mktemp("tiny")
    source = real.source("gpt2").train_new_from_iterator([real.text("prose")[:30_000]], 700)
    source.save_pretrained(folder)
    set_seed(0)
    sizes = {"n_embd": 32, "n_layer": 1, "n_head": 2, "n_positions": 128}
    config = GPT2Config(vocab_size=700, bos_token_id=0, eos_token_id=0, **sizes)
    GPT2LMHeadModel(config).save_pretrained(folder)
    return folder


@pytest.fixture
def recover(script, tiny_model, tmp_path, capsys):
    """Gives the bits per byte before and after."""
    lines = (json.dumps({"text": real.text("prose")[n * 900 :][:900]}) for n in range(20))
    (tmp_path / "text.jsonl").write_text("\n".join(lines))

    def run(out_dir, *options, model=tiny_model):
        script["main"](list(map(str, [model, out_dir, tmp_path / "text.jsonl", *SHORT, *options])))
        return list(map(float, re.findall(r"([\d.]+) bits per byte", capsys.readouterr().out)))

    return run


def test_the_model_learns_and_loads_with_its_mock(recover, tiny_model, tmp_path):
    from transformers import AutoModelForCausalLM, AutoTokenizer, pipeline

    before, after = recover(tmp_path / "out")
    assert after < before
    generate = pipeline("text-generation", model=str(tmp_path / "out"))
    assert generate("The", max_new_tokens=3)[0]["generated_text"].startswith("The")
    text = real.text("prose")[:3000]
    assert generate.tokenizer.encode(text) != AutoTokenizer.from_pretrained(tiny_model).encode(text)
    untuned = AutoModelForCausalLM.from_pretrained(tiny_model).state_dict()
    assert any(not untuned[k].equal(v) for k, v in generate.model.state_dict().items())


@pytest.mark.parametrize("is_tied", [True, False])
def test_an_extended_tokenizers_new_rows_are_trained(recover, tiny_model, tmp_path, is_tied):
    from transformers import AutoModelForCausalLM, AutoTokenizer

    model = AutoModelForCausalLM.from_pretrained(tiny_model, tie_word_embeddings=is_tied)
    model.save_pretrained(tmp_path / "model")
    source = AutoTokenizer.from_pretrained(tiny_model)
    source.save_pretrained(tmp_path / "model")
    extended = train([real.text("prose")], 800, base=GreedyTokenizerFast.mock_tokenizer(source))
    extended.save_pretrained(tmp_path / "extended")
    before, after = recover(
        tmp_path / "out", "--mock", tmp_path / "extended", model=tmp_path / "model"
    )
    assert after < before
    assert len(AutoTokenizer.from_pretrained(tmp_path / "out", trust_remote_code=False)) == 800
    extend_embeddings(model, source, extended)
    tuned = AutoModelForCausalLM.from_pretrained(tmp_path / "out")
    for name in "transformer.wte.weight", "lm_head.weight":
        old, new = model.get_parameter(name), tuned.get_parameter(name)
        assert new[:700].equal(old[:700])
        assert not new[700:].allclose(old[700:])


def test_the_control_keeps_the_models_tokenizer(recover, tmp_path):
    recover(tmp_path / "out", "--control")
    assert "greedy" not in (tmp_path / "out" / "tokenizer_config.json").read_text().lower()


def test_passages_with_common_new_splits_are_picked(script, gpt2):
    passages = ["a plain text", "two callbacks", "ten callbacks", "more plain text"]
    assert script["most_instructive"](passages, 2, real.source("gpt2"), gpt2) == [
        "ten callbacks",
        "two callbacks",
    ]


def test_nothing_is_overwritten_or_trained_on_the_wrong_ids(recover, tiny_model, gpt2, tmp_path):
    with pytest.raises(SystemExit, match="is not empty"):
        recover(tiny_model)
    gpt2.save_pretrained(tmp_path / "other")
    with pytest.raises(SystemExit, match="is not a mock of"):
        recover(tmp_path / "out", "--mock", tmp_path / "other")
    assert not (tmp_path / "out").exists()
