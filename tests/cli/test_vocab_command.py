import json
from collections import Counter

import pytest
import real
from reference import BYTE_TOKENS
from tokenizers import Tokenizer, models, pre_tokenizers

from greedy_tokenizer import GreedyTokenizerFast


def rows_of(outcome):
    assert outcome.code == 0, outcome.err
    return [line.split("\t") for line in outcome.out.splitlines()]


def test_each_id_has_one_line_that_no_other_has(command, tmp_path):
    words = ["да", "a\tb\n", "\\n", "", "\x85\u2028", "\x1b[2J"]
    tokenizer = GreedyTokenizerFast(vocab=[*BYTE_TOKENS, *words], eos_token="<e>")
    tokenizer.add_tokens(["new"])
    tokenizer.save_pretrained(tmp_path)
    rows = rows_of(command("vocab", tmp_path))
    assert [int(row[0]) for row in rows] == list(range(264))
    assert len({row[1] for row in rows}) == 264
    assert [rows[i][1:] for i in (10, 0x85, *range(256, 264))] == [
        [r"\n", "byte"],
        [r"\x85", "byte"],
        ["да", "ordinary"],
        [r"a\tb\n", "ordinary"],
        [r"\\n", "ordinary"],
        ["", "hole"],
        [r"\u0085\u2028", "ordinary"],
        [r"\x1b[2J", "ordinary"],
        ["<e>", "special"],
        ["new", "added"],
    ]


def test_only_a_mock_has_retired_tokens(command, tmp_path):
    token_id = real.source("smollm2").vocab["assis"]
    command("mock", real.HUB["smollm2"], tmp_path)
    assert rows_of(command("vocab", tmp_path))[token_id][1:] == ["assis", "retired"]
    assert rows_of(command("vocab", real.HUB["smollm2"]))[token_id][1:] == ["assis", "ordinary"]


@pytest.mark.parametrize(
    ("name", "token_id", "token"),
    [(real.GPT2, 262, " the"), (real.MISTRAL, 272, " the"), (real.HUB["bert"], 2075, "##ing")],
)
def test_tokens_are_text(command, name, token_id, token):
    assert rows_of(command("vocab", name))[token_id] == [str(token_id), token, "ordinary"]


def test_a_tokenizer_that_cannot_be_mocked(command, tmp_path):
    model = models.BPE({"a": 0, "b": 2}, [], continuing_subword_prefix="#", end_of_word_suffix="$")
    backend = Tokenizer(model)
    backend.pre_tokenizer = pre_tokenizers.Whitespace()
    backend.save(str(tmp_path / "odd.json"))
    assert [row[1] for row in rows_of(command("vocab", tmp_path / "odd.json"))] == ["a", "", "b"]


def test_counts_are_the_tokenizers_own(command, tmp_path):
    texts = real.samples(1)
    (tmp_path / "a.jsonl").write_text("".join(json.dumps({"text": t}) + "\n" for t in texts))
    expected = Counter(i for ids in real.source("gpt2")(texts).input_ids for i in ids)
    rows = rows_of(command("vocab", real.GPT2, tmp_path))
    assert {int(row[0]): int(row[3]) for row in rows if row[3] != "0"} == expected


def test_the_summary(command, tmp_path):
    (tmp_path / "v.json").write_text(json.dumps(["a", "b", "c", "ab", "never"]))
    (tmp_path / "a.txt").write_text("abababa")
    lines = command("vocab", tmp_path / "v.json", tmp_path / "a.txt").err.splitlines()
    assert [line[17:] for line in lines[:6]] == [
        "4",
        "1.750",
        "25.0% of the tokens",
        "3 of 5 (60.0%)",
        '"never" (id 4, 5 bytes, count 0)',
        '"ab" (id 3, 2 bytes, count 3)',
    ]
