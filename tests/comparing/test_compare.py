import json
import re

import pytest
import real
from sentencepiece import SentencePieceProcessor

from greedy_tokenizer import GreedyTokenizerFast
from greedy_tokenizer.comparing.contenders import Contender
from greedy_tokenizer.comparing.tally import Split, Tally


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
    assert re.search("c.txt.*not UTF-8", command("compare", real.GPT2, tmp_path / "c.txt").error)


def test_documents_are_read_as_for_encode(command, tmp_path):
    texts = real.text("ru").splitlines()[:200]
    (tmp_path / "a.jsonl").write_text("".join(json.dumps({"body": t}) + "\n" for t in texts[:150]))
    (tmp_path / "b.txt").write_text("\r\n".join(texts[150:]), "utf-8-sig", newline="")
    documents = [*texts[:150], "\n".join(texts[150:])]
    report = json.loads(command("compare", real.GPT2, tmp_path, "--column", "body", "--json").out)
    assert (report["bytes"], report["documents"]) == (len("".join(documents).encode()), 151)
    assert report["source"]["tokens"] == sum(map(len, real.source("gpt2")(documents).input_ids))


def test_a_bad_row_can_be_skipped(command, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "one"}\n{"text": null}\n')
    assert "--skip-bad-rows" in command("compare", real.GPT2, tmp_path).error
    outcome = command("compare", real.GPT2, tmp_path, "--skip-bad-rows", "--json")
    assert (json.loads(outcome.out)["bytes"], "1 bad row" in outcome.err) == (3, True)


def test_differences_are_readable_under_the_tokenizers_names(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "[b]a.json").write_text(json.dumps(["<|", "x|>", "д", "а", '"', "\x1b"]))
    (tmp_path / "b.json").write_text(json.dumps(["<|x|>", "Ð´Ð°", '"ě', "Ġ"]))
    (tmp_path / "text.txt").write_text('<|x|>да"\x1b', "utf-8")
    printed = command("compare", "[b]a.json", "text.txt", "--with", "b.json").out
    rows = [re.split(r"\s*[│┃]\s*", line)[2:4] for line in printed.splitlines()]
    assert rows.count(["[b]a.json", "b.json"]) == 2
    for row in ['"<|" "x|>"', '"<|x|>"'], ['"д" "а"', '"да"'], [r'"\"" "\x1b"', r'"\"\x1b"']:
        assert row in rows


def test_a_sentencepiece_model_is_a_source(compare):
    report = json.loads(compare(real.MISTRAL, "--json").out)
    assert report["source"]["tokens"] == len(
        SentencePieceProcessor(str(real.MISTRAL)).encode("Use the callbacks")
    )
    assert (report["source"]["round_trip_share"], report["greedy"]["identical_share"] > 0) == (
        1,
        True,
    )


def test_tokens_are_identical_only_in_the_same_place():
    tally = Tally(Contender("", None, None))
    # With a=0, aa=1 and b=2: a|aa|b against aa|a|b.
    tally.align(Split([0, 1, 2], ends=[1, 3, 4]), Split([1, 0, 2], ends=[2, 3, 4]))
    assert (tally.identical, tally.differences) == (1, {((0, 1), (1, 0)): 1})


@pytest.fixture
def compare(command, tmp_path):
    (tmp_path / "text.txt").write_text("Use the callbacks", "utf-8")
    return lambda source, *options: command("compare", source, tmp_path / "text.txt", *options)


def test_the_chat_template_is_checked(compare, tmp_path):
    smollm2 = real.HUB["smollm2"]
    assert json.loads(compare(smollm2, "--json").out)["greedy"]["chat_template_as_source"] is True
    plain = GreedyTokenizerFast.mock_tokenizer(real.source("smollm2"), retire_tokens=False)
    plain.save_pretrained(tmp_path / "plain")
    printed = compare(smollm2, "--with", tmp_path / "plain").out
    assert re.search(r"chat template splits as the source's\W+yes\W+no", printed)
    assert re.search(r'"ass" "istant"\W+"assis" "tan" "t"', printed)


def test_with_another_vocabulary(compare):
    report = json.loads(compare(real.GPT2, "--with", real.WORLD, "--json").out)
    assert report["other"]["identical_share"] == 2 / 3
    assert report["other"]["differences"] == [
        {"source": ["Ġcall", "backs"], "other": ["Ġcallbacks"], "count": 1}
    ]
    assert "chat_template_as_source" not in report["other"]


def test_with_a_tokenizer_that_has_no_offsets(compare, tmp_path):
    real.source("byt5").save_pretrained(tmp_path / "bytes")
    other = json.loads(compare(real.GPT2, "--with", tmp_path / "bytes", "--json").out)["other"]
    assert (other["tokens_per_byte"], other["identical_share"]) == (1, None)


def test_a_tokenizer_json_is_taken_as_it_is(compare, tmp_path):
    real.source("gpt2").backend_tokenizer.save(str(tmp_path / "tokenizer.json"))
    report = json.loads(compare(real.GPT2, "--with", tmp_path / "tokenizer.json", "--json").out)
    assert report["other"]["identical_share"] == 1


def test_a_greedy_source_needs_another_to_compare_with(compare, gpt2, tmp_path):
    gpt2.save_pretrained(tmp_path / "greedy")
    for source in tmp_path / "greedy", tmp_path / "greedy" / "tokenizer.json":
        assert "greedy already" in compare(source).error
    assert compare(tmp_path / "greedy", "--with", real.GPT2).code == 0


@pytest.mark.consumers
def test_a_model_reads_only_its_own_ids(compare):
    model = "distilbert/distilgpt2"
    for options in ["--model", "--json"], ["--json", "--model"], ["--model", model, "--json"]:
        report = json.loads(compare(model, *options).out)
        assert report["source"]["bits_per_byte"] != report["greedy"]["bits_per_byte"]
    assert "different vocabularies" in compare(model, "--with", real.WORLD, "--model").err
