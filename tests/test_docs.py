import doctest
import math
import re
import shlex
from pathlib import Path

import pytest
import real
from transformers import AutoTokenizer

from greedy_tokenizer.classes import base, fast, slow

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize(
    "name", ["README.md", "docs/api.md", "docs/mocking.md", "docs/chat-models.md"]
)
def test_python_examples(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, attempted = doctest.testfile(str(ROOT / name), module_relative=False, encoding="utf-8")
    assert attempted
    assert not failed


@pytest.mark.parametrize("module", [base, slow, fast])
def test_docstring_examples(module):
    names = {"AutoTokenizer": AutoTokenizer, **vars(fast)}
    failed, attempted = doctest.testmod(module, extraglobs=names)
    assert attempted
    assert not failed


def test_the_readmes_first_command(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    calls = re.findall(r"\.venv/bin/greedy-tokenizer ([^&\n]+)", PAGES[0].read_text("utf-8"))
    outcomes = [command(*shlex.split(call)) for call in calls]
    assert [outcome.code for outcome in outcomes] == [0, 0]
    assert outcomes[1].out.startswith(" callback[23838] s[82]")


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    links = [
        (page.name, page.parent / path if path else page, anchor)
        for page in [*PAGES, ROOT / "CHANGELOG.md"]
        for path, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8"))
    ]
    assert len(links) > 50
    assert [link for link in links if not link[1].exists()] == []
    assert [link for link in links if link[2] and link[2] not in anchors_in(link[1])] == []


@pytest.mark.consumers
def test_from_raw_files_to_a_models_first_step(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data.txt").write_text(real.text("prose"), "utf-8")
    command("train", "data.txt", "--vocab-size", 1000, "--output", "my-tokenizer")
    command("encode", "my-tokenizer", "data.txt", "--output", "corpus")
    page, names = (ROOT / "docs/training.md").read_text("utf-8"), {}
    exec(re.search(r"```python\n(import torch.*?)```", page, re.S)[1], names)
    model, batch = names["model"].eval(), names["batch"]
    assert model(batch, labels=batch).loss < names["loss"] < math.log(1000) + 0.1
