"""Other Python environments, which `.ci/run` builds and names in PYTHON_* variables."""

import os
import random

import pytest
import real
from children import run_python
from reference import BYTE_TOKENS, random_text

from greedy_tokenizer import GreedyTokenizer, GreedyTokenizerFast

pytestmark = pytest.mark.environments

LOAD = """
import importlib.util, json, sys
from transformers import AutoTokenizer
assert not any(map(importlib.util.find_spec, ["greedy_tokenizer", "numba", "general_sam"]))
texts = json.load(sys.stdin)
ours = AutoTokenizer.from_pretrained(sys.argv[1], trust_remote_code=True)
stock = AutoTokenizer.from_pretrained(sys.argv[1], trust_remote_code=False)
ours.save_pretrained(sys.argv[2])
slow = AutoTokenizer.from_pretrained(sys.argv[1], trust_remote_code=True, use_fast=False)
ids, starts = ours.encode_arrays(texts)
arrays = [ids[a:b].tolist() for a, b in zip(starts, starts[1:])]
results = [ours(texts).input_ids, stock(texts).input_ids, slow(texts).input_ids, arrays]
print(json.dumps([type(ours).__name__, type(stock).__module__, results, ours.batch_decode(arrays)]))
"""


@pytest.mark.parametrize("name", ["gpt2", "mistral", "roberta"])
def test_saved_folders_go_back_and_forth_with_only_transformers(name, tmp_path):
    tokenizer, texts = GreedyTokenizerFast.mock_tokenizer(real.source(name)), real.samples()
    expected = tokenizer(texts).input_ids
    tokenizer.save_pretrained(tmp_path / "0")
    for step, version in enumerate("545"):
        where = {
            "python": os.environ[f"PYTHON_BARE_{version}"],
            "cwd": tmp_path,
            "HF_MODULES_CACHE": tmp_path / f"modules{step}",
        }
        ours, stock, results, decoded = run_python(LOAD, step, step + 1, stdin=texts, **where)
        assert (ours, results) == ("GreedyTokenizerFast", [expected] * 4)
        assert stock.startswith("transformers.")
        assert decoded == tokenizer.batch_decode(expected)
    assert GreedyTokenizer.from_pretrained(tmp_path / "3")(texts).input_ids == expected


@pytest.mark.parametrize(
    "name", ["gpt2", "smollm2", "whisper", "tekken", "mistral", "t5", "bert", "world"]
)
def test_tokenizers_1(name, tmp_path):
    if name == "world":
        tokenizer = GreedyTokenizerFast.from_vocab_file(real.WORLD)
    else:
        tokenizer = GreedyTokenizerFast.mock_tokenizer(real.source(name))
    tokenizer.save_pretrained(tmp_path)
    code = """
import json, sys, tokenizers
assert tokenizers.__version__.startswith("1.")
compiled = tokenizers.Tokenizer.from_file("tokenizer.json").compile()
print([list(compiled.encode(text).ids) for text in json.load(sys.stdin)])
"""
    result = run_python(
        code, stdin=real.samples(), python=os.environ["PYTHON_TOKENIZERS_1"], cwd=tmp_path
    )
    assert result == tokenizer(real.samples()).input_ids


def test_tokenizers_gt(cls, tmp_path):
    pieces = real.source("mistral").convert_ids_to_tokens(list(range(3, 32_000)))
    cases = [(["<unk>", *(piece.replace("▁", " ") for piece in pieces)], real.samples())]
    for seed in range(40):
        rng = random.Random(seed)
        vocab = [random_text(rng, 5) or "a" for _ in range(50)]
        vocab += rng.choice([BYTE_TOKENS, BYTE_TOKENS[:128], rng.sample(BYTE_TOKENS, 200), []])
        rng.shuffle(vocab)
        cases.append((["<unk>", *vocab], [random_text(rng, 80) for _ in range(20)]))
    code = """
import json, sys
from tokenizers import Tokenizer, models
results = []
for number, (vocab, texts) in enumerate(json.load(sys.stdin)):
    tokenizer = Tokenizer(models.GreedyTokenizer(vocab=vocab, unk_token_id=0, byte_fallback=True))
    tokenizer.save(f"{number}.json")
    results.append([encoding.ids for encoding in tokenizer.encode_batch(texts)])
print(results)
"""
    results = run_python(code, stdin=cases, python=os.environ["PYTHON_TOKENIZERS_GT"], cwd=tmp_path)
    for number, ((vocab, texts), expected) in enumerate(zip(cases, results, strict=True)):
        assert cls(vocab=vocab, unk_token="<unk>")(texts).input_ids == expected
        assert cls.from_vocab_file(tmp_path / f"{number}.json")(texts).input_ids == expected
