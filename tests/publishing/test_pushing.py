"""`push_to_hub`, and loading what it pushed, against a stand-in Hub."""

from pathlib import Path

import pytest
import transformers
from huggingface_hub import ModelCard
from stand_in_hub import TOKEN, USER, Repo

FORMAT_1_CODE = (Path(__file__).parents[1] / "storage/format_1/code_files.txt").read_text().split()
OURS = {"tokenizer.json", "tokenizer_config.json", "tokenization_greedy.py"}
START = """
from transformers import AutoTokenizer
from greedy_tokenizer import GreedyTokenizer, GreedyTokenizerFast
tokenizer = GreedyTokenizerFast(vocab=["a", "ab"])
"""


@pytest.fixture
def run(client):
    return lambda code, **environment: client(f"{START}{code}\nprint(0)", **environment).result


def test_only_the_tokenizer_goes_up_and_privately_by_default(hub, run, tmp_path):
    for name in "one", "two":
        (tmp_path / name).mkdir()
        (tmp_path / name / "secret.txt").write_text("not for the Hub")
    run("""
tokenizer.push_to_hub("one")
tokenizer.save_pretrained("two", push_to_hub=True, private=False)
tokenizer.save_pretrained("two", push_to_hub=True, repo_id="lab/three", private=None)
""")
    privacy = {name: repo.private for name, repo in hub.repos.items()}
    assert privacy == {f"{USER}/one": True, f"{USER}/two": False, "lab/three": True}
    assert [set(repo.files) for repo in hub.repos.values()] == [OURS | {".gitattributes"}] * 3
    assert [path.name for path in (tmp_path / "one").iterdir()] == ["secret.txt"]


def test_an_earlier_tokenizer_goes_and_the_users_files_stay(hub, run):
    users = {"README.md": b"mine", "greedy_search.py": b"mine", "old/chat_template.jinja": b"mine"}
    earlier = [
        *FORMAT_1_CODE,
        "tokenization_greedy_kernel.py",
        "chat_template.jinja",
        "additional_chat_templates/tools.jinja",
    ]
    repo = hub.repos[f"{USER}/one"] = Repo(dict.fromkeys(earlier, b"old") | users)
    run("GreedyTokenizer(vocab=['a']).push_to_hub('one')")
    assert {name: repo.files[name] for name in repo.files.keys() - OURS} == users
    assert repo.commits == 1


def test_the_stock_keywords(hub, run):
    code = f"""
tokenizer.push_to_hub("one", revision="new", create_pr=True, token="{TOKEN}")
tokenizer.push_to_hub("two", tags=["mine"], max_shard_size="1GB", token="{TOKEN}")
tokenizer.chat_template = "x"
tokenizer.push_to_hub("three", revision="new", save_jinja_files=False, token="{TOKEN}")
"""
    run(code, HF_TOKEN="hf_wrong")
    one, two, three = hub.repos.values()
    assert (one.commits, one.branches["new"].commits) == (0, 0)
    assert set(one.branches["new"].pull_requests[0]) > OURS
    assert ModelCard(two.files["README.md"].decode()).data.tags == ["mine"]
    assert b'"chat_template": "x"' in three.branches["new"].files["tokenizer_config.json"]


@pytest.mark.parametrize(
    "call", ["push_to_hub('one'", "save_pretrained('one', push_to_hub=True"], ids=["push", "save"]
)
def test_no_keyword_is_swallowed(hub, client, call):
    assert "TypeError" in client(f"{START}tokenizer.{call}, privat=False)").stderr
    assert not hub.requests
    code = f"{START}tokenizer.{call}, use_auth_token='{TOKEN}', organization='lab')"
    child = client(code, HF_TOKEN="hf_wrong")
    if transformers.__version__.startswith("4."):
        assert (child.returncode, list(hub.repos)) == (0, ["lab/one"])
    else:
        assert "unexpected keyword" in child.stderr
        assert not hub.requests


def test_a_first_load_makes_few_requests(hub, run):
    run("tokenizer.chat_template = 'x'; tokenizer.push_to_hub('one')")
    hub.requests.clear()
    run(f"""
loaded = AutoTokenizer.from_pretrained("{USER}/one", trust_remote_code=True)
assert type(loaded) is GreedyTokenizerFast
assert loaded.encode("aba") == [1, 0]
""")
    assert 10 < len(hub.requests) <= 25, hub.requests


def test_a_subfolder_loads_as_remote_code_once_the_code_is_at_the_top(hub, run):
    run("tokenizer.push_to_hub('one')")
    repo = hub.repos[f"{USER}/one"]
    repo.files = {n if n.endswith(".py") else f"sub/{n}": c for n, c in repo.files.items()}
    run(f"""
loaded = AutoTokenizer.from_pretrained("{USER}/one", subfolder="sub", trust_remote_code=True)
assert loaded.encode_arrays(["aba"])[0].tolist() == [1, 0]
""")
