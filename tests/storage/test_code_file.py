"""The one file that travels: it defers to the package, or else equals it or raises."""

import ast
import copy
import json
import pickle
import random
import runpy
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest
import real
from children import run_python
from families import EXACT, PARTS, SPACED, WORDWISE, family
from folder_contents import contents
from hypothesis import given, settings
from reference import SPECIAL, random_added, random_text, random_vocab, randomness
from tokenizers import AddedToken
from transformers import AutoTokenizer

from greedy_tokenizer import GreedyTokenizer, GreedyTokenizerFast

FILE = Path(__file__).parents[2] / "hub_templates/tokenization_greedy.py"
CHAT = "{% for m in messages %}{{ m.content + eos_token|default('') }}{% endfor %}"

without_package = sys.modules["without_package"] = ModuleType("without_package")
without_package.__file__ = str(FILE)
exec(compile(FILE.read_text("utf-8"), FILE, "exec"), vars(without_package))
without_package.package = None
Small = without_package.GreedyTokenizerFast


def reloaded(tokenizer, kind=Small, **options):
    with tempfile.TemporaryDirectory() as folder:
        tokenizer.save_pretrained(folder)
        return kind.from_pretrained(folder, **options)


def test_it_is_short_harmless_and_copied_as_it_is(small, tmp_path):
    small.save_pretrained(tmp_path)
    assert [path.read_bytes() for path in tmp_path.glob("*.py")] == [FILE.read_bytes()]
    text = FILE.read_text("utf-8")
    nodes = list(ast.walk(ast.parse(text)))
    imported = {n.module for n in nodes if isinstance(n, ast.ImportFrom)}
    imported |= {alias.name for n in nodes if isinstance(n, ast.Import) for alias in n.names}
    harmless = ["contextlib", "itertools", "json", "operator", "pathlib", "re", "typing"]
    allowed = {*harmless, "numpy", "tokenizers", "transformers", "greedy_tokenizer"}
    used = {getattr(node, "attr", None) or getattr(node, "id", None) for node in nodes}
    assert len(text.splitlines()) <= 250
    assert {name.partition(".")[0] for name in imported} <= allowed
    assert used.isdisjoint({"exec", "eval", "__import__", "unlink", "rmdir", "rename"})


LOAD = """
import json, pickle, sys
from transformers import AutoTokenizer
tokenizer = AutoTokenizer.from_pretrained("saved", trust_remote_code=True)
ids = tokenizer.encode_arrays(["hello world", "ab"])[0].tolist()
open("pickled", "wb").write(pickle.dumps(tokenizer))
print(json.dumps([type(tokenizer).__module__.split(".")[0], "numba" in sys.modules, ids]))
"""


def test_with_the_package_it_gives_the_packages_class(small, tmp_path):
    small.save_pretrained(tmp_path / "saved")
    # A model's own config must not bring back the source's class.
    (tmp_path / "saved/config.json").write_text('{"model_type": "gpt2"}')
    loaded = AutoTokenizer.from_pretrained(tmp_path / "saved", trust_remote_code=True)
    assert type(loaded) is GreedyTokenizerFast
    assert type(loaded.engine.encoder.matcher).__module__ == "greedy_tokenizer.kernel.walk"
    loaded.save_pretrained(tmp_path / "again")
    (tmp_path / "saved/config.json").unlink()
    assert contents(tmp_path / "again") == contents(tmp_path / "saved")
    slow = runpy.run_path(str(FILE))["GreedyTokenizer"].from_pretrained(tmp_path / "saved")
    assert type(slow) is GreedyTokenizer


@pytest.mark.parametrize("other", ["class GreedyTokenizerFast: pass", "raise RuntimeError", None])
def test_a_package_that_is_not_ours_or_too_old_counts_as_absent(other, tmp_path):
    vocab = ["hello", " world", "ab"]
    GreedyTokenizerFast(vocab=vocab).save_pretrained(tmp_path / "saved")
    if other:
        (tmp_path / "greedy_tokenizer.py").write_text(other)
    else:
        config = json.loads((path := tmp_path / "saved/tokenizer_config.json").read_bytes())
        config["greedy_tokenizer"]["format_version"] += 1
        path.write_text(json.dumps(config))
    where = {"cwd": tmp_path, "HF_MODULES_CACHE": tmp_path / "modules"}
    assert run_python(LOAD, **where) == ["transformers_modules", False, [0, 1, 2]]
    unpickle = "import pickle; print(pickle.load(open('pickled', 'rb')).encode('ab world'))"
    assert other or run_python(unpickle, **where) == [2, 1]


def assert_same_or_refused(small, full, texts, rng):
    def compare(ask, may_refuse=False):
        expected = ask(full)
        try:
            assert ask(small) == expected
        except NotImplementedError as error:
            assert may_refuse and "greedy-tokenizer" in str(error)

    ids = rng.choices(range(len(full) + 1), k=40) + full.all_special_ids
    names = full.convert_ids_to_tokens(ids)
    options = {"return_special_tokens_mask": True, "return_token_type_ids": True}
    options |= {"padding": full.pad_token is not None, "truncation": True, "max_length": 40}
    compare(lambda t: t.get_vocab())
    compare(lambda t: (len(t), t.vocab_size, t.special_tokens_map, t.chat_template))
    compare(lambda t: (t.all_special_ids, t.add_bos_token, t.add_eos_token, t.add_prefix_space))
    compare(lambda t: t.convert_tokens_to_ids([*filter(None, names), "nothing like it"]))
    compare(lambda t: t(texts, texts[::-1], **options).data)
    compare(lambda t: [t(texts).tokens(), t.tokenize(texts[0]), t(text_target=texts).input_ids])
    compare(lambda t: [(array.dtype, array.tolist()) for array in t.encode_arrays(texts)])
    compare(lambda t: t(texts, return_offsets_mapping=True).data, may_refuse=True)
    compare(lambda t: t(texts, return_offsets_mapping=True, split_special_tokens=True).data, True)
    compare(lambda t: [t(text).word_ids() for text in texts], may_refuse=True)
    compare(lambda t: t(texts, is_split_into_words=True).word_ids())
    chat = [{"role": "user", "content": text} for text in texts]
    compare(lambda t: t.chat_template and t.apply_chat_template(chat, return_dict=False))
    compare(lambda t: [t.decode(ids), t.decode(ids[0]), t.decode([]), t.decode(np.array(ids))])
    for skip in False, True:
        compare(lambda t, skip=skip: t.convert_ids_to_tokens(ids, skip))
        compare(lambda t, skip=skip: t.batch_decode([ids, *full(texts).input_ids], skip))


def edit_both(small, full, rng):
    """Gives the texts that the edits are about."""
    texts = rng.sample([*PARTS, *SPACED, "<new>", "[PAD]", "señor", "COVID", "你们", "x y"], 4)
    for text in texts:
        flags = {f: rng.random() < 0.3 for f in ("lstrip", "single_word", "normalized", "special")}
        role, eos = rng.choice(list(SPECIAL)), full.eos_token
        edit = rng.choice(
            [
                lambda t, text=text: t.add_tokens([text]),
                lambda t, text=text, flags=flags: t.add_tokens([AddedToken(text, **flags)]),
                lambda t, text=text, role=role: t.add_special_tokens({role: text}),
                lambda t, eos=eos: setattr(t, "pad_token", eos),
            ]
        )
        with suppress(NotImplementedError):
            assert edit(small) == edit(full)
    return texts


@pytest.mark.parametrize("name", [*EXACT, *WORDWISE, "WordLevel", "random", "random too"])
@settings(max_examples=8)
@given(randomness)
def test_without_the_package_it_is_the_same_or_says_so(name, rng):
    if name.startswith("random"):
        vocab, spelling = random_vocab(rng)
        flags = {f"add_{f}": rng.random() < 0.4 for f in ("bos_token", "eos_token", "prefix_space")}
        full = GreedyTokenizerFast(vocab=vocab, spelling=spelling, **flags, **SPECIAL)
    else:
        full = copy.deepcopy(family(GreedyTokenizerFast, name))
    full.chat_template = CHAT
    if name == "some bytes":
        full.add_special_tokens({"unk_token": "<unk>"})
    if rng.random() < 0.5:
        full.add_tokens(random_added(rng)[:2])
    elif (text := rng.choice(["a", "ab", "\n\n", "é"])) and full.engine.definition.id_of_text(text):
        full.eos_token = text
    small, extras = reloaded(full), [*PARTS, "XY", "<t>", "señor", "<s>", "<unk>"]
    assert_same_or_refused(small, full, [random_text(rng, 12, extras) for _ in range(6)], rng)

    extras += edit_both(small, full, rng) * 4
    texts = [random_text(rng, 12, extras) for _ in range(6)]
    for each in small, reloaded(small), pickle.loads(pickle.dumps(small)):
        assert_same_or_refused(each, full, texts, rng)
    assert_same_or_refused(small, reloaded(small, GreedyTokenizerFast), texts, rng)


@pytest.mark.parametrize(
    "name", ["roberta", "smollm2", "mistral", "t5", "bert", "wav2vec2", "clip"]
)
def test_real_tokenizers_without_the_package(name):
    full = GreedyTokenizerFast.mock_tokenizer(real.source(name))
    small, rng = reloaded(full), random.Random(name)
    for each in small, full:
        each.add_tokens(["COVID19", "<tool>"])
        each.add_special_tokens({"pad_token": "<|padding|>"})
    texts = [text[:120] + " COVID19<tool> " + full.unk_token for text in real.samples(1)]
    assert_same_or_refused(small, full, texts, rng)


def test_roles_can_be_given_to_the_load():
    full = GreedyTokenizerFast(
        vocab=["a", "\n", "\n\n", " \n\n"], eos_token="\n\n", unk_token="<unk>"
    )
    roles = {"pad_token": "\n\n", "bos_token": "<s>", "sep_token": "<sep>"}
    small, full = (reloaded(full, kind, **roles) for kind in (Small, GreedyTokenizerFast))
    assert_same_or_refused(small, full, ["<sep>a \n\n<s>", "\n\n"], random.Random(0))


@pytest.mark.parametrize(
    "use",
    [
        lambda t: t("a b").word_ids(),
        lambda t: t("a b")[0].word_ids,
        lambda t: t("a b").char_to_word(0),
        lambda t: t.add_tokens(["č"]),
        lambda t: t.add_special_tokens({"pad_token": "a"}),
        lambda t: setattr(t, "add_prefix_space", True),
        lambda t: reloaded(t, add_eos_token=True),
        lambda t: t.push_to_hub("any"),
        lambda t: Small.mock_tokenizer(t),
        lambda t: Small(vocab=["a"]),
    ],
)
def test_what_it_cannot_do_names_the_package(use):
    small = reloaded(family(GreedyTokenizerFast, "byte-level"))
    with pytest.raises(NotImplementedError, match="needs the package greedy-tokenizer"):
        use(small)


def test_it_does_not_save_beside_another_chat_template(small, tmp_path):
    (tmp_path / "chat_template.jinja").write_text("another's")
    with pytest.raises(NotImplementedError, match="chat template"):
        reloaded(small).save_pretrained(tmp_path)
    assert list(contents(tmp_path)) == ["chat_template.jinja"]
