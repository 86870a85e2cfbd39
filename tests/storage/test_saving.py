import json
import re
from pathlib import Path

import pytest
import real
from folder_contents import contents
from reference import BYTE_TOKENS, SPECIAL
from transformers import AutoTokenizer, PreTrainedTokenizerFast

from greedy_tokenizer import GreedyTokenizer, GreedyTokenizerFast
from greedy_tokenizer.storage import saving
from greedy_tokenizer.storage.saved_format import FORMAT_VERSION

FORMAT_1 = Path(__file__).parent / "format_1"
FORMAT_2 = FORMAT_1.with_name("format_2")


def edit_json(path, change):
    value = json.loads(path.read_bytes())
    change(value)
    path.write_text(json.dumps(value))


def test_both_classes_write_the_same_folder(tmp_path):
    for kind in GreedyTokenizer, GreedyTokenizerFast:
        kind.mock_tokenizer(real.source("smollm2")).save_pretrained(tmp_path / kind.__name__)
    first, second = map(contents, tmp_path.iterdir())
    assert first == second
    config = json.loads(first["tokenizer_config.json"])
    assert all(config["auto_map"]["AutoTokenizer"])
    assert config["greedy_tokenizer"]["format_version"] == FORMAT_VERSION


def test_loading_and_saving_again_changes_nothing_and_leaks_nothing(cls, tmp_path):
    templates = {"default": "{{ 1 }}", "tools": "{{ 2 }}"}
    extras = {
        "extra_special_tokens": {"image_token": "<img>"},
        "additional_special_tokens": ["<x>"],
    }
    cls(vocab=["a"], chat_template=templates, my_setting=3, **extras).save_pretrained(
        tmp_path / "a"
    )
    loaded = cls.from_pretrained(tmp_path / "a", token="hf_secret", cache_dir=tmp_path)
    loaded.save_pretrained(tmp_path / "b")
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    for each in loaded, AutoTokenizer.from_pretrained(tmp_path / "a", trust_remote_code=False):
        assert (each.image_token, each.chat_template) == ("<img>", templates)
        assert sorted(each.all_special_tokens) == ["<img>", "<x>"]


def test_what_the_stock_class_saves_again_still_opens(cls, small, tmp_path):
    small.save_pretrained(tmp_path / "a")
    stock = AutoTokenizer.from_pretrained(tmp_path / "a", trust_remote_code=False)
    assert type(stock) is PreTrainedTokenizerFast
    stock.add_tokens(["<new>"])
    stock.save_pretrained(tmp_path / "b")
    assert cls.from_pretrained(tmp_path / "b").encode("hello<new>") == [260, 266]


def test_padding_with_an_ordinary_token_keeps_the_ids(cls, small, tmp_path):
    small.pad_token = "ab"
    small.save_pretrained(tmp_path)
    assert cls.from_pretrained(tmp_path).encode("abc") == small.encode("abc") == [263]


def test_the_entries_of_a_processor_are_kept(cls, small, tmp_path):
    small.save_pretrained(tmp_path / "a")
    path = tmp_path / "a/tokenizer_config.json"
    edit_json(path, lambda config: config["auto_map"].update(AutoProcessor="mine.Processor"))
    edit_json(path, lambda config: config.update(processor_class="Old"))
    loaded = cls.from_pretrained(tmp_path / "a")
    loaded._set_processor_class("Processor")  # as a processor does when it saves
    loaded.save_pretrained(tmp_path / "b")
    saved = json.loads((tmp_path / "b/tokenizer_config.json").read_bytes())
    assert saved == json.loads(path.read_bytes()) | {"processor_class": "Processor"}


def test_keywords_without_effect_are_named(small, tmp_path):
    with pytest.warns(UserWarning) as caught:
        small.save_pretrained(tmp_path, True, repo_id="a/b", max_shard_size="1GB")
    assert [re.search(r"\w+=", str(w.message))[0] for w in caught] == ["legacy_format=", "repo_id="]


def test_what_could_not_be_loaded_is_not_saved(small, tmp_path, monkeypatch):
    monkeypatch.setattr(saving, "MAX_FILE_BYTES", 1000)
    with pytest.raises(ValueError, match="could not be loaded again"):
        small.save_pretrained(tmp_path)
    assert not contents(tmp_path)


def swap_ids(document):
    vocab = document["model"]["vocab"]
    vocab["ab"], vocab["abc"] = vocab["abc"], vocab["ab"]


@pytest.mark.parametrize(
    ("file", "change", "cause"),
    [
        ("tokenizer.json", swap_ids, "not the one that tokenizer_config.json describes"),
        ("tokenizer.json", lambda d: d.update(pre_tokenizer=None), "not the one"),
        ("tokenizer.json", lambda d: d.pop("model"), "'model' is missing"),
        ("tokenizer.json", lambda d: d["added_tokens"][0].update(id=9), "has id 9, not 0"),
        ("tokenizer.json", lambda d: d.update(normalizer={"type": "Nope"}), "tokenizer.json"),
        (
            "tokenizer_config.json",
            lambda d: d["greedy_tokenizer"].update(format_version=FORMAT_VERSION + 1),
            f"version {FORMAT_VERSION + 1}.*Upgrade",
        ),
        (
            "tokenizer_config.json",
            lambda d: d["added_tokens_decoder"]["1"].update(content="<x>"),
            "contradicts",
        ),
    ],
)
def test_contradictory_files(cls, small, tmp_path, file, change, cause):
    small.save_pretrained(tmp_path)
    edit_json(tmp_path / file, change)
    with pytest.raises(ValueError, match=cause):
        cls.from_pretrained(tmp_path)


@pytest.mark.parametrize("file", ["tokenizer.json", "tokenizer_config.json"])
def test_truncated_files(cls, small, tmp_path, file):
    small.save_pretrained(tmp_path)
    (tmp_path / file).write_bytes((tmp_path / file).read_bytes()[:300])
    with pytest.raises(ValueError, match=f"{file}.*cut short"):
        cls.from_pretrained(tmp_path)


def test_missing_and_foreign_files(cls, small, tmp_path):
    small.save_pretrained(tmp_path)
    (tmp_path / "tokenizer.json").unlink()
    with pytest.raises((OSError, ValueError), match=r"no tokenizer\.json|Can't load"):
        cls.from_pretrained(tmp_path)
    with pytest.raises(ValueError, match=r"not a greedy tokenizer.*from_other_pretrained"):
        cls.from_pretrained(real.GPT2)
    with pytest.raises(NotADirectoryError):
        small.save_pretrained(tmp_path / "tokenizer_config.json")


def test_save_vocabulary_writes_what_vocab_path_reads(cls, tmp_path):
    (path,) = cls(vocab=[*BYTE_TOKENS, "", "ab"], **SPECIAL).save_vocabulary(tmp_path)
    assert cls(vocab_path=path).encode("abc") == [257, 99]


@pytest.mark.parametrize("folder", sorted(FORMAT_2.iterdir()), ids=lambda path: path.name)
def test_format_2_stays_readable(cls, folder, tmp_path):
    """These folders were saved by release 0.2. Never regenerate them."""
    expected = json.loads((folder / "expected.json").read_bytes())
    cls.from_pretrained(folder).save_pretrained(tmp_path)
    for tokenizer in map(cls.from_pretrained, [folder, tmp_path]):
        texts, ids = expected["texts"], expected["ids"]
        assert tokenizer(texts).input_ids == ids
        assert tokenizer(texts, split_special_tokens=True).input_ids == expected["split_ids"]
        assert tokenizer(text_target=texts).input_ids == expected["labels"]
        assert tokenizer.batch_decode(ids) == expected["decoded"]
        assert tokenizer.convert_ids_to_tokens(range(len(tokenizer))) == expected["tokens"]
        assert tokenizer.all_special_ids == expected["role_ids"]


@pytest.mark.parametrize("name", ["text", "byte-level", "prefix", "suffix"])
def test_format_1_stays_readable(cls, name):
    """These folders were saved by the first release. Never regenerate them."""
    expected = json.loads((FORMAT_1 / name / "expected.json").read_bytes())
    tokenizer = cls.from_pretrained(FORMAT_1 / name)
    assert tokenizer.convert_ids_to_tokens(range(len(tokenizer))) == expected["tokens"]
    assert tokenizer(expected["text"], expected["text"]).input_ids == expected["pair_ids"]
    assert tokenizer.decode(expected["pair_ids"]) == expected["decoded"]
