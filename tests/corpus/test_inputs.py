import json
import os

import pyarrow as pa
import pytest

from greedy_tokenizer.corpus.documents import read_documents
from greedy_tokenizer.corpus.inputs import find_files


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def make(*names, **links):
    for name in names:
        os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
        open(name, "w").close()
    for name, target in links.items():
        os.symlink(target, f"data/{name}")


def found(*inputs, **options):
    return [os.path.relpath(path) for path in find_files(inputs, **options)]


@pytest.mark.parametrize("name", ["data", "data/**", "data/**/*.jsonl", "data/*", "data/**/*"])
def test_a_file_that_is_reached_twice_counts_once(name):
    make("data/m.jsonl", "data/v2/x.jsonl", latest="v2", here=".", again=".")
    os.symlink("v2/x.jsonl", "data/a.jsonl")
    os.link("data/m.jsonl", "data/n.jsonl")
    assert found(name) == ["data/m.jsonl", "data/v2/x.jsonl"]


def test_links_lead_out_of_a_folder_but_not_up():
    make("data/a.txt", "blobs/0f3a", "more/c.txt", "outside.txt", up="..", more="../more")
    os.symlink("../blobs/0f3a", "data/b.jsonl")
    assert found("data") == ["data/a.txt", "data/b.jsonl", "data/more/c.txt"]
    os.remove("blobs/0f3a")
    with pytest.raises(ValueError, match=r"b\.jsonl .* leads nowhere"):
        found("data")


def test_naming_an_input_twice_repeats_it():
    make("data/a.txt")
    assert found("data", "data/a.txt", "data/*") == ["data/a.txt"] * 3


@pytest.mark.parametrize("name", ["data", "data/**", "data/*", "data/*.*", "data/**/*"])
def test_what_is_said_to_be_skipped_is_skipped(name, capsys):
    make("data/README.md", "data/a.jsonl-00000-of-00002", "data/b.CSV.xz")
    assert found(name) == ["data/a.jsonl-00000-of-00002", "data/b.CSV.xz"]
    assert "skipping 1 hidden or not known as data (README.md)" in capsys.readouterr().err


def test_other_endings_are_read_when_asked_for():
    make("data/README.md", "data/wiki_00", "data/.hidden.txt")
    assert found("data/*.md") == ["data/README.md"]
    assert found("data/*") == found("data", any_ending=True) == ["data/wiki_00"]
    with pytest.raises(FileNotFoundError, match="--format"):
        found("data")


@pytest.mark.parametrize("name", ["data", "data/**", "data/*", "data/*/*", "data/**/*"])
@pytest.mark.parametrize("any_ending", [False, True])
def test_our_own_output_is_never_input(name, any_ending):
    make("data/in/a.txt", "data/out.partial/ids", "data/out.bin", "data/old.bin", "data/old.idx")
    assert found(name, any_ending=any_ending) == ["data/in/a.txt"]


def test_only_the_last_save_of_a_dataset_is_read():
    make("data/dataset_dict.json", "data/train/dataset_info.json", "data/train/stale.arrow")
    make("data/train/cache-0123456789abcdef.arrow", "data/train/new.arrow")
    with open("data/train/state.json", "w") as file:
        json.dump({"_data_files": [{"filename": "new.arrow"}]}, file)
    assert found("data") == found("data/**/*.arrow") == ["data/train/new.arrow"]


@pytest.mark.consumers
def test_what_datasets_saves():
    from datasets import Dataset, DatasetDict, load_from_disk

    texts = [f'text {number}, "é"\r\nand more' for number in range(2500)]
    dataset = Dataset(pa.table({"text": texts}))
    DatasetDict(train=dataset).save_to_disk("saved", num_shards={"train": 2})
    load_from_disk("saved").map(lambda row: {"text": "changed"})
    dataset.to_csv("a.csv")
    dataset.to_json("a.json")
    dataset.to_json("array.json", lines=False, batch_size=len(texts))
    for name in "saved", "a.csv", "a.json", "array.json":
        _, batches = read_documents([name])
        assert [str(text, "utf-8") for batch in batches for text in batch.texts] == texts
