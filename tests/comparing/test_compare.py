import json

import pytest
import real

from greedy_tokenizer.comparing.tally import Tally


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
    assert "c.txt: not UTF-8" in command("compare", real.GPT2, tmp_path / "c.txt").error


def test_tokens_are_identical_only_in_the_same_place():
    tally = Tally(None)
    # With a=0, aa=1 and b=2: a|aa|b against aa|a|b.
    tally.align([0, 1, 2], [1, 0, 2], lengths=[1, 2, 1])
    assert (tally.identical, tally.differences) == (1, {((0, 1), (1, 0)): 1})
