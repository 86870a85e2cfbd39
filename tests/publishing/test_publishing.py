"""The real `huggingface_hub` client, against a stand-in Hub."""

import getpass
import json
import os
import tomllib
from pathlib import Path

import pytest
import real
from children import run_python
from huggingface_hub import ModelCard, snapshot_download
from markdown_it import MarkdownIt
from stand_in_hub import LFS_BYTES, TOKEN, USER, Repo
from transformers import AutoTokenizer

from greedy_tokenizer import GreedyTokenizerFast
from greedy_tokenizer.publishing import build
from greedy_tokenizer.publishing.config import read_entries

ROOT = Path(__file__).parents[2]
TWO = '[[repo]]\nid = "one"\nsource = "v.json"\n[[repo]]\nid = "two"\nsource = "v.json"\n'
# Each trial load takes seconds, so most tests skip it.
QUICK = """
import sys
from greedy_tokenizer.cli.app import main
from greedy_tokenizer.publishing import build
build._try_loading = lambda *arguments: None
sys.exit(main(["publish", *sys.argv[1:]]))
"""
WHOLE = f"import runpy; runpy.run_path({str(ROOT / 'scripts/push_to_hub.py')!r}, None, '__main__')"


@pytest.fixture(autouse=True)
def vocabulary(tmp_path):
    (tmp_path / "v.json").write_text(json.dumps([*map(chr, range(32, 127)), "ab"]))


@pytest.fixture
def publish(client, tmp_path):
    def call(config, *options, code=QUICK, **environment):
        (tmp_path / "repos.toml").write_text(config, "utf-8")
        child = client(code, tmp_path / "repos.toml", *options, **environment)
        assert TOKEN not in child.stdout + child.stderr
        assert "Traceback" not in child.stderr
        return child

    return call


def add_source(hub, repo_id, copy_of, **options):
    patterns = [
        "config.json",
        "tokenizer*.json",
        "special_tokens_map.json",
        "vocab.*",
        "merges.txt",
    ]
    folder = Path(snapshot_download(copy_of, allow_patterns=patterns))
    files = {path.name: path.read_bytes() for pattern in patterns for path in folder.glob(pattern)}
    hub.repos[repo_id] = Repo(files, **options)


@pytest.mark.environments
def test_the_shipped_list(hub, publish, tmp_path):
    config = (ROOT / "hub_templates/repos.toml").read_text()
    entries = tomllib.loads(config)["repo"]
    for entry in entries:
        add_source(hub, entry["source"], entry["source"], card={"license": "mit"})
    first = publish(config, code=WHOLE)
    assert first.returncode == 0, first.stderr
    assert [len(content) >= LFS_BYTES for content in hub.lfs.values()] == [True]

    expected = {}
    for entry in entries:
        repo_id, source = f"{USER}/{entry['id']}", hub.repos[entry["source"]]
        repo = hub.repos[repo_id]
        assert (repo.commits, repo.private) == (1, True)
        assert f"{hub.url}/{repo_id} revision={repo.sha}" in first.stdout
        card = ModelCard(repo.files["README.md"].decode())
        assert card.data.license == "mit"
        assert source.sha in card.text
        for secret in TOKEN, str(tmp_path), str(ROOT), f"/{getpass.getuser()}/":
            assert not any(secret.encode() in content for content in repo.files.values())
        mock = GreedyTokenizerFast.from_other_pretrained(entry["source"], entry.get("mock"))
        expected[repo_id] = [mock(real.samples()).input_ids] * 2
    load = """
import json, sys
from transformers import AutoTokenizer
texts, load = json.load(sys.stdin), AutoTokenizer.from_pretrained
print(json.dumps({
    name: [load(name, trust_remote_code=t)(texts).input_ids for t in (True, False)]
    for name in sys.argv[1:]
}))
"""
    for python in os.environ["PYTHON_BARE_5"], os.environ["PYTHON_BARE_4"]:
        where = {"python": python, "cwd": tmp_path, "PYTHONPATH": "", **hub.environment}
        assert run_python(load, *expected, stdin=real.samples(), **where) == expected

    assert publish(config).stdout.count(": unchanged") == len(entries)
    assert [hub.repos[repo_id].commits for repo_id in expected] == [1] * len(entries)


def test_a_dry_run_needs_no_login_and_keeps_odd_tokens_as_text(hub, publish, tmp_path):
    token = "{{ 7*7 }}`\n---\n# <b>"
    config = f"{TWO}license = 'MIT'\ntokens.eos_token = {json.dumps(token)}\n"
    child = publish(config, "--only", "two", "--dry-run", tmp_path / "dry", code=WHOLE, HF_TOKEN="")
    assert (child.returncode, hub.writes, os.listdir(tmp_path / "dry")) == (0, [], ["two"])
    card = ModelCard.load(tmp_path / "dry/two/README.md")
    assert card.data.license == "mit"
    assert "``{{ 7*7 }}`\\n---\\n# <b>``" in card.text
    assert "as its publisher gives it: `mit`" in card.text
    assert "source" not in card.text  # of a file, nothing is known but its name
    loaded = AutoTokenizer.from_pretrained(tmp_path / "dry/two", trust_remote_code=False)
    assert loaded.eos_token == token
    assert str(loaded.encode(build.EXAMPLE)) in card.text


def test_a_chat_template_and_a_description(hub, publish, tmp_path):
    description = "For my_lab: {{ 7 + 7 }}\n\n---\n```\n<!-- [a](b)"
    config = f"{TWO}chat_template = 'chat.jinja'\ndescription = {json.dumps(description)}"
    (tmp_path / "chat.jinja").write_text("{% for %}")
    child = publish(config)
    assert (child.returncode, child.stderr.count("\n"), hub.writes) == (1, 1, [])
    assert "chat.jinja, line 1" in child.stderr

    (tmp_path / "chat.jinja").write_bytes("{{ messages[0].content }}\r\n".encode("utf-8-sig"))
    assert publish(config).returncode == 0
    one, two = hub.repos.values()
    assert "chat_template.jinja" not in one.files
    assert two.files["chat_template.jinja"] == b"{{ messages[0].content }}\n"
    page = MarkdownIt().render(ModelCard(two.files["README.md"].decode()).text)
    assert "<p>For my_lab: {{ 7 + 7 }}</p>\n<p>---\n```\n&lt;!-- [a](b)</p>" in page


def test_the_card_says_what_differs_from_the_source(hub, publish):
    add_source(hub, "lab/chat", real.HUB["smollm2"])
    config = TWO.replace("v.json", "lab/chat") + "mock.retire_tokens = false"
    assert publish(config).returncode == 0
    one, two = (hub.repos[f"{USER}/{name}"].files["README.md"].decode() for name in ("one", "two"))
    assert "ids differ from the source's" in one
    assert f"`assis` (id {real.source('smollm2').vocab['assis']})" in one
    assert "Retired" not in two
    assert "`retire_tokens=False`" in two


MAIN = "import sys; from greedy_tokenizer.cli.app import main; sys.exit(main())"


def card_of(hub, name):
    return hub.repos[f"{USER}/{name}"].files["README.md"].decode().replace(f"/{name}", "/NAME")


def test_a_saved_mock_gets_the_card_of_its_source(hub, publish, client):
    add_source(hub, "lab/chat", real.HUB["smollm2"], card={"license": "apache-2.0"})
    options = "mock = { keep_word_boundaries = true, retire_tokens = false }"
    assert publish(f'[[repo]]\nid = "direct"\nsource = "lab/chat"\n{options}').returncode == 0
    flags = "--keep-word-boundaries", "--no-retire-tokens"
    assert client(MAIN, "mock", "lab/chat", "saved", *flags).returncode == 0
    assert client(QUICK, "saved", "folder").returncode == 0
    assert publish(f'[[repo]]\nid = "again"\nsource = "{USER}/folder"').returncode == 0
    card = card_of(hub, "direct")
    assert card == card_of(hub, "folder") == card_of(hub, "again")
    for fact in "ids differ", hub.repos["lab/chat"].sha, "license: apache-2.0", "boundaries=True":
        assert fact in card
    assert hub.repos[f"{USER}/folder"].private


@pytest.mark.parametrize("is_offline", [False, True])
def test_a_saved_mock_of_a_gated_source_stays_protected(hub, client, is_offline):
    add_source(hub, "lab/gated", real.HUB["bert"], gated=True, card={"license": "mit"})
    repo = hub.repos[f"{USER}/open"] = Repo()
    hub.faults = {"/api/models/lab/gated/revision": 403} if is_offline else {}
    assert client(MAIN, "mock", "lab/gated", "saved").returncode == 0
    assert "gated or private" in client(QUICK, "saved", "open").stderr
    hub.faults = {}
    assert "the source is gated or private" in client(QUICK, "saved", "open").stderr
    assert repo.commits == 0
    assert client(QUICK, "saved", "open", "--public").returncode == 0
    for fact in "splits text as its source does", hub.repos["lab/gated"].sha, "license: mit":
        assert fact in card_of(hub, "open")


@pytest.fixture
def dry_card(command, tmp_path, monkeypatch):
    monkeypatch.setattr(build, "_try_loading", lambda *arguments: None)

    def card(folder, *options):
        outcome = command("publish", folder, "me/x", "--dry-run", tmp_path / "dry", *options)
        assert outcome.code == 0, outcome.err
        return ModelCard.load(tmp_path / "dry/x/README.md")

    return card


def test_a_local_sources_licence_is_from_its_card(command, dry_card, tmp_path):
    real.source("gpt2").save_pretrained(tmp_path / "model")
    command("mock", tmp_path / "model", tmp_path / "unknown", "--pad-token", "§")
    text = dry_card(tmp_path / "unknown").text
    assert "ids differ" in text
    assert "licence" not in text
    assert f"`pad_token` is `§`, id {real.source('gpt2').encode('§')[0]}\n" in text

    (tmp_path / "model/README.md").write_bytes(b"\xef\xbb\xbf---\r\nlicense: mit\r\n---\r\n")
    command("mock", tmp_path / "model", tmp_path / "known")
    card = dry_card(tmp_path / "known")
    assert (card.data.license, "The source's licence: `mit`" in card.text) == ("mit", True)
    assert not any(str(tmp_path) in p.read_text() for p in (tmp_path / "dry/x").iterdir())


@pytest.mark.parametrize("origin", [None, {"kind": "trained"}])
def test_a_card_speaks_of_no_source_where_none_is_known(dry_card, tmp_path, origin):
    GreedyTokenizerFast(vocab=["a", "ab"], origin=origin).save_pretrained(tmp_path / "saved")
    card = dry_card(tmp_path / "saved", "--license", "MIT", "--description", "Mine.")
    assert (card.data.license, "Mine." in card.text) == ("mit", True)
    assert "source" not in card.text.lower()
    assert ("was trained" in card.text) == bool(origin)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (".", "a REPO_ID has to follow"),
        ("missing me/x", "no folder missing"),
        (". a/b/c", "REPO_ID: Repo id must be"),
        (". x --license a/b", "--license"),
        (". x --only x", "only a LIST takes --only"),
        ("repos.toml x", "takes no REPO_ID"),
        ("repos.toml --public", "set the visibility"),
        ("bpe x", "bpe is not a greedy tokenizer"),
    ],
)
def test_mistakes_in_publishing_a_folder(command, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    if "bpe" in arguments:
        real.source("gpt2").save_pretrained("bpe")
    assert cause in command("publish", *arguments.split(), "--dry-run", "dry").error


def test_another_tokenizers_files_go_with_it(hub, publish):
    stay = {"consolidated.safetensors": b"weights", "rwkv_vocab_v20230424.txt": b"1 'a' 1"}
    go = dict.fromkeys(["merges.txt", "tekken.json", "tokenizer.model.v3", "vocab.json"], b"old")
    repo = hub.repos[f"{USER}/one"] = Repo(stay | go)
    assert ", ".join(go) in publish(TWO, "--only", "one").stderr
    for flag in "--create-pr", "--force":
        assert ", ".join(go) in publish(TWO, "--only", "one", flag).stdout
    for files in repo.files, *repo.pull_requests:
        assert files.keys() & (stay | go).keys() == stay.keys()


def test_the_examples_of_the_card_run(hub, publish, client):
    assert publish(TWO, "--only", "one").returncode == 0
    card = hub.repos[f"{USER}/one"].files["README.md"].decode()
    assert all(words in card for words in ("code=False)", "code=True)", "file alone", "installed"))
    code = """
import doctest, sys
examples = doctest.DocTestParser().get_doctest(sys.argv[1], {}, "card", None, 0)
print(list(doctest.DocTestRunner().run(examples)))
"""
    assert client(code, card.replace("```", "")).result == [0, 6]


def test_the_trial_load_can_fail(tmp_path):
    paths = GreedyTokenizerFast(vocab=["a", "ab"]).save_pretrained(tmp_path)
    files = {Path(path).name: Path(path).read_bytes() for path in paths}
    wrong = b"\nGreedyTokenizerFast.encode = lambda *_: [0]\n"
    with pytest.raises(ValueError, match="wrong ids when it is loaded with its own code alone"):
        code = {"tokenization_greedy.py": files["tokenization_greedy.py"] + wrong}
        build._try_loading(files | code, ["ab"], [[1]])
    with pytest.raises(ValueError, match="does not load: SyntaxError"):
        build._try_loading(files | {"tokenization_greedy.py": b"("}, ["ab"], [[1]])


def test_defaults_and_second_runs(hub, publish):
    config = TWO + 'visibility = "Public"\n'
    assert publish(config, "--namespace", "org").returncode == 0
    assert {name: repo.private for name, repo in hub.repos.items()} == {
        "org/one": True,
        "org/two": False,
    }
    assert "license:" not in hub.repos["org/one"].files["README.md"].decode()
    hub.repos["org/two"].files["notes.txt"] = b"mine"
    child = publish(config + 'tokens.pad_token = "<pad>"', "--namespace", "org")
    assert [line.split()[1] for line in child.stdout.splitlines()] == ["unchanged", "published"]
    assert [repo.commits for repo in hub.repos.values()] == [1, 2]
    assert hub.repos["org/two"].files["notes.txt"] == b"mine"


def test_someone_elses_repo_is_not_overwritten_unasked(hub, publish):
    theirs = {"README.md": b"a model", "model.safetensors": b"weights", "tokenizer.json": b"{}"}
    repo = hub.repos[f"{USER}/one"] = Repo(dict(theirs))
    child = publish(TWO)
    assert (child.returncode, repo.files, hub.repos[f"{USER}/two"].commits) == (1, theirs, 1)
    assert "did not publish it" in child.stderr
    assert "proposed" in publish(TWO, "--only", "one", "--create-pr").stdout
    assert (repo.files, len(repo.pull_requests)) == (theirs, 1)
    assert publish(TWO, "--only", "one", "--force").returncode == 0
    assert {name for name in theirs if repo.files[name] != theirs[name]} == {"tokenizer.json"}


def test_a_restricted_source_becomes_public_only_by_the_word(hub, publish):
    add_source(hub, "lab/gated", real.HUB["bert"], gated=True)
    hub.repos[f"{USER}/a"], hub.repos[f"{USER}/b"] = Repo(), Repo()
    words = {"a": "", "b": 'visibility = "private"', "c": "", "d": 'visibility = "public"'}
    child = publish(
        "".join(f'[[repo]]\nid = "{n}"\nsource = "lab/gated"\n{w}\n' for n, w in words.items())
    )
    assert "a: failed: the source is gated or private" in child.stderr
    assert 'b: failed: you asked for "private"' in child.stderr
    repos = [hub.repos[f"{USER}/{name}"] for name in words]
    assert [(repo.commits, repo.private) for repo in repos] == [
        (0, False),
        (0, False),
        (1, True),
        (1, False),
    ]


def test_sources_that_are_missing_or_bring_code(hub, publish, tmp_path):
    config = {"tokenizer_class": "Odd", "auto_map": {"AutoTokenizer": ["odd.Odd", None]}}
    code = b"raise ValueError('the code ran')"
    hub.repos["lab/odd"] = Repo(
        {"tokenizer_config.json": json.dumps(config).encode(), "odd.py": code}
    )
    entries = {
        "a": 'source = "lab/odd"',
        "b": 'source = "lab/odd"\ntrust_remote_code = true',
        "c": 'source = "lab/nope"',
    }
    errors = publish(
        "".join(f'[[repo]]\nid = "{n}"\n{e}\n' for n, e in entries.items())
    ).stderr.splitlines()
    assert ["the code ran" in line for line in errors] == [False, True, False]
    assert "lab/nope" in errors[2]
    assert not hub.writes


def test_mocking_an_unknown_repo(client):
    child = client(
        "import runpy; runpy.run_module('greedy_tokenizer', None, '__main__')",
        "mock",
        "lab/nope",
        "out",
    )
    assert (child.returncode, child.stderr.count("\n")) == (1, 1)
    assert "lab/nope" in child.stderr
    assert "404" in child.stderr


@pytest.mark.parametrize(("token", "cause"), [("", "not logged in"), ("hf_wrong", "(401)")])
def test_without_a_valid_login(hub, publish, token, cause):
    child = publish(TWO, HF_TOKEN=token)
    assert (child.returncode, hub.repos) == (1, {})
    assert cause in child.stderr


def test_failures_leave_nothing_half_published_and_a_second_run_finishes(hub, publish):
    faults = {"a": ("commit", 401), "b": ("preupload", 403), "c": ("preupload", 429)}
    faults |= {"d": ("commit", 503), "e": ("commit", "cut"), "f": ("commit", 400)}
    hub.faults = {f"{USER}/{name}/{call}": fault for name, (call, fault) in faults.items()}
    config = "".join(f'[[repo]]\nid = "{name}"\nsource = "v.json"\n' for name in [*faults, "g"])
    child = publish(config)
    assert child.returncode == 1
    causes = ["(401)", "(403)", "(429)", "(503)", "connection", "<token>"]
    for line, cause in zip(child.stderr.splitlines(), causes, strict=True):
        assert cause in line
    assert [len(repo.files) > 1 for repo in hub.repos.values()] == [False] * 6 + [True]
    hub.faults = {}
    assert publish(config).returncode == 0
    assert [repo.commits for repo in hub.repos.values()] == [1] * 7


def test_a_mistake_in_any_entry_stops_everything(hub, publish):
    child = publish(TWO + "visibilty = 'public'")
    assert (child.returncode, hub.writes) == (1, [])
    assert "entry 2 (two), key 'visibilty'" in child.stderr


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        (TWO + "visibility = 'open'", r"entry 2 \(two\), key 'visibility'"),
        (TWO + "mock.keep_word_boundaries = 'yes'", "key 'mock.keep_word_boundaries'"),
        (TWO + "trust_remote_code = 'false'", "key 'trust_remote_code'"),
        (TWO + "revision = 'main'", "key 'revision'"),
        (TWO.replace("two", "ONE"), "key 'id': an earlier entry"),
        (TWO.replace("two", "../x"), "key 'id'"),
        (TWO.replace("v.json", "w.json"), "entry 1.*key 'source'.*entry 2"),
        (TWO + "licence = 'mit'", "'licence': there is no such key, only id, source, .*license"),
        (TWO + "mock.words = true", "'mock.words'.* only substitute_space, .*retire_tokens"),
        (TWO + "tokens.eos = 'x'", "'tokens.eos'.* only bos_token, eos_token"),
        (TWO + "mock = true", "'mock': it must be a table"),
        (TWO + "chat_template = 'no.jinja'", "'chat_template'.*no.jinja is not a file"),
        ("[[repo]]\nid = 'a'", "key 'source': Field required"),
        ("[[repos]]\nid = 'a'", "'repos' is outside"),
        ("[[repo]\n", "not valid TOML.*line 1"),
    ],
)
def test_mistakes_are_named(tmp_path, config, cause):
    (tmp_path / "repos.toml").write_text(config)
    with pytest.raises(ValueError, match=cause):
        read_entries(tmp_path / "repos.toml")


def test_a_list_saved_on_windows(tmp_path):
    (tmp_path / "repos.toml").write_bytes(TWO.replace("\n", "\r\n\r\n").encode("utf-8-sig"))
    assert [entry.id for entry in read_entries(tmp_path / "repos.toml")] == ["one", "two"]
