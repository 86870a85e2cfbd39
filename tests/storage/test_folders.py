"""Saving over what is there, also when the save is cut off."""

import itertools
import re
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import pytest
import real
from folder_contents import contents
from transformers import AutoTokenizer

from greedy_tokenizer import GreedyTokenizer, GreedyTokenizerFast
from greedy_tokenizer.storage.folders import replaced_names

FORMAT_1_CODE = (Path(__file__).parent / "format_1/code_files.txt").read_text().split()
WRITING = {"open", "write", "sendfile", "__exit__", "mkdir", "replace", "unlink", "rmdir"}

# The same vocabulary, so that no checksum tells a mix of the two.
OLD = GreedyTokenizerFast(vocab=["a", "ab"], chat_template={"default": "old", "rag": "old"})
NEW = GreedyTokenizerFast(
    vocab=["a", "ab"], eos_token="<e>", chat_template={"default": "new", "tools": "new"}
)


@contextmanager
def at_each_write(action, events=("c_call", "c_return")):
    """Calls `action` before and after each system call that can change a file."""

    def watch(frame, event, function):
        if event in events and function.__name__ in WRITING:
            owner = function.__module__ or type(function.__self__).__module__
            if owner in ("posix", "io", "_io"):
                action()

    sys.setprofile(watch)
    try:
        yield
    finally:
        sys.setprofile(None)


def visible(files):
    return {name: content for name, content in files.items() if not name.startswith(".saving-")}


def restore(folder, files):
    shutil.rmtree(folder, ignore_errors=True)
    for name in filter(files.get, files):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(files[name])


@pytest.fixture
def folders(tmp_path):
    """The old and the new contents of a model's folder."""
    (tmp_path / "model.safetensors").write_bytes(b"weights")
    NEW.save_pretrained(tmp_path)
    new = contents(tmp_path)
    OLD.save_pretrained(tmp_path)
    return contents(tmp_path), new


@pytest.mark.parametrize(
    ("error", "event"),
    [(KeyboardInterrupt, "c_return"), (partial(OSError, 28, "No space left on device"), "c_call")],
    ids=["Ctrl-C", "full disk"],
)
def test_a_failed_save_leaves_the_earlier_one_whole(folders, tmp_path, error, event):
    old, new = folders
    outcomes = []
    for failing_step in itertools.count():
        steps = itertools.count()

        def fail_once(steps=steps, failing_step=failing_step):
            if next(steps) == failing_step:
                raise error()

        restore(tmp_path, old)
        returned = False
        with suppress(KeyboardInterrupt, OSError), at_each_write(fail_once, [event]):
            returned = bool(NEW.save_pretrained(tmp_path))
        found = visible(contents(tmp_path))
        assert found == new or (found == old and not returned), failing_step
        outcomes.append(found == new)
        if next(steps) <= failing_step:  # every step has had its turn
            break
    assert outcomes.count(False) > 2 * len(new)
    assert contents(tmp_path) == new


def test_a_killed_save_leaves_the_old_the_new_or_a_remedy(folders, tmp_path):
    old, new = folders
    states = {}  # what a kill at each step would leave, by what a loader sees of it

    def record():
        state = contents(tmp_path)
        states[frozenset(visible(state).items())] = state

    with at_each_write(record):
        NEW.save_pretrained(tmp_path)
    mixed = [state for state in states.values() if visible(state) not in (old, new)]
    assert len(mixed) > 3
    loaders = [GreedyTokenizer.from_pretrained, GreedyTokenizerFast.from_pretrained]
    loaders += [partial(AutoTokenizer.from_pretrained, trust_remote_code=t) for t in (True, False)]
    for state in mixed:
        restore(tmp_path, state)
        for load in loaders:
            with pytest.raises(ValueError, match=r"cut off\. Save again") as caught:
                load(tmp_path)
        whole, earlier = re.findall(r"\.saving-\w+/\w+", str(caught.value))
        weights = {"model.safetensors": b"weights"}
        assert [contents(tmp_path / name) | weights for name in (earlier, whole)] == [old, new]
        GreedyTokenizerFast.from_pretrained(tmp_path / whole).save_pretrained(tmp_path)
        assert contents(tmp_path) == new


def test_saves_at_the_same_time_take_turns(folders, tmp_path):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda tokenizer: tokenizer.save_pretrained(tmp_path), [OLD, NEW] * 9))
    assert contents(tmp_path) in folders


def test_files_of_an_earlier_tokenizer_do_not_come_back(cls, small, tmp_path):
    real.source("smollm2").save_pretrained(tmp_path)
    small.save_pretrained(tmp_path)
    loaded = cls.from_pretrained(tmp_path)
    assert (loaded.chat_template, loaded.get_vocab()) == (None, small.get_vocab())


@pytest.mark.parametrize(
    ("earlier", "users"),
    [
        (FORMAT_1_CODE, ["greedy_search.py", "training.py", "additional_chat_templates/notes.md"]),
        ([], ["greedy_training.py", "greedy_base.py"]),
        ([], ["tokenization_greedy_fast.py"]),
        (["tokenization_greedy_kernel.py"], ["tokenization_greedy_mine.py"]),
    ],
)
def test_only_the_code_of_an_earlier_save_is_deleted(tmp_path, earlier, users):
    restore(tmp_path, dict.fromkeys([*earlier, *users], b"there before"))
    assert replaced_names(tmp_path) == set(earlier)
    written = GreedyTokenizer(vocab=["a"]).save_pretrained(tmp_path)
    assert {n for n, content in contents(tmp_path).items() if content == b"there before"} == {
        *users
    }
    assert sum(path.endswith(".py") for path in written) == 1


def test_links_are_replaced_and_what_they_point_to_stays(folders, tmp_path, tmp_path_factory):
    old, new = folders
    links = tmp_path_factory.mktemp("snapshot")
    for name in filter(old.get, old):
        (links / name).parent.mkdir(exist_ok=True)
        (links / name).symlink_to(tmp_path / name)
    NEW.save_pretrained(links)
    assert (contents(tmp_path), contents(links)) == (old, new)


def test_a_prefixed_save_leaves_the_other_tokenizer_alone(folders, tmp_path):
    NEW.save_pretrained(tmp_path, filename_prefix="x")
    GreedyTokenizer(vocab=["a"]).save_pretrained(tmp_path, filename_prefix="x")
    added = {"x-tokenizer.json", "x-tokenizer_config.json"}
    assert {n: c for n, c in contents(tmp_path).items() if n not in added} == folders[0]
