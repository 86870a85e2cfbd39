import doctest
import itertools
import random
import tracemalloc
import unicodedata
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import real
import regex
from tokenizers import AddedToken, Tokenizer, models, pre_tokenizers, trainers
from transformers import AutoTokenizer

from greedy_tokenizer import GreedyTokenizer, train
from greedy_tokenizer.training import trainer

KINDS = "prose", "code", "zh_Hans", "ru", "hi"
SIZE = 3000
CHATML = "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>{% endfor %}"


@cache
def documents(*kinds):
    wholes = map(real.text, kinds or KINDS)
    return [text[at : at + 1000] for text in wholes for at in range(0, len(text), 1000)]


@pytest.fixture(scope="module")
def trained():
    return train(documents(), SIZE)


def token_bytes(tokenizer):
    return tokenizer.engine.definition.vocabulary.token_bytes


def test_it_is_laid_out_like_world(trained):
    assert len(trained) == len(set(token_bytes(trained))) == SIZE
    assert token_bytes(trained)[:257] == [b"<|endoftext|>", *(bytes([b]) for b in range(256))]
    assert trained.eos_token_id == trained.bos_token_id == trained.pad_token_id == 0
    lengths = list(map(len, token_bytes(trained)[1:]))
    assert lengths == sorted(lengths)
    assert trained.origin == {"kind": "trained"}


def test_tokens_are_parts_of_words_or_starts_of_characters(trained):
    starts = {char.encode()[:size] for char in set("".join(documents())) for size in (2, 3)}
    for token in set(token_bytes(trained)[257:]) - starts:
        text = token.decode()
        kinds = "".join(unicodedata.category(char)[0] for char in text).replace("M", "L")
        assert len(text.split()) <= 1, text
        assert kinds.count("N") <= 3, text
        assert not regex.search("L[^L]|N[^N]", kinds), text


@pytest.mark.parametrize("kind", ["prose", "code", "ru"])
def test_it_needs_fewer_tokens_than_bpe_on_unseen_text(kind):
    seen, unseen = [d for i, d in enumerate(documents(kind)) if i % 5], documents(kind)[::5]
    bpe = Tokenizer(models.BPE())
    bpe.pre_tokenizer = words = pre_tokenizers.ByteLevel(add_prefix_space=False)
    bpe.train_from_iterator(
        seen, trainers.BpeTrainer(vocab_size=700, initial_alphabet=words.alphabet())
    )
    ids, _ = train(seen, 700).encode_arrays(unseen)
    assert len(ids) < 0.98 * sum(map(len, bpe.encode_batch(unseen)))


def test_a_token_that_was_only_a_step_gives_its_place_up():
    assert token_bytes(train(["abc"] * 50, 258))[257:] == [b"abc"]


def test_it_saves_and_loads_with_the_same_ids(trained, tmp_path):
    trained.save_pretrained(tmp_path)
    texts = [*real.samples(), "unseen \x00 🙂 ᚠ\r\n"]
    ids = trained(texts).input_ids
    assert trained.batch_decode(ids) == texts
    stock = AutoTokenizer.from_pretrained(tmp_path, trust_remote_code=False)
    assert (
        stock(texts).input_ids == GreedyTokenizer.from_pretrained(tmp_path)(texts).input_ids == ids
    )


def test_threads_and_batches_change_nothing(trained, monkeypatch):
    texts = documents()
    batches = (np.array(texts[at : at + 7], object) for at in range(0, len(texts), 7))
    monkeypatch.setattr("greedy_tokenizer.training.runs._BATCH_BYTES", 5000)
    for threads, given in (1, batches), (5, [[], "", *texts]):
        monkeypatch.setattr("greedy_tokenizer.training.counting.thread_count", lambda n=threads: n)
        assert train(given, SIZE).get_vocab() == trained.get_vocab()


def test_a_text_and_its_lines_give_the_same_vocabulary():
    text = real.text("code")
    assert train(text.splitlines(True), 600).get_vocab() == train([text], 600).get_vocab()


def test_special_tokens_count_towards_the_size_and_are_not_learned():
    tokenizer = train(
        [f"<｜turn｜>{text}STOP" for text in documents("prose")],
        500,
        eos_token=AddedToken("<｜end▁of▁text｜>", special=True),
        pad_token="<pad>",
        unk_token=None,
        additional_special_tokens=["<｜turn｜>"],
        special_tokens=["STOP"],
        chat_template="<｜turn｜>{{ messages[0].content }}{{ eos_token }}",
    )
    assert len(tokenizer) == 500
    assert sorted(tokenizer.all_special_ids) == [0, 497, 498, 499]
    assert not any("｜".encode() in token for token in token_bytes(tokenizer)[1:497])
    chat = tokenizer.apply_chat_template([{"role": "user", "content": "a"}], tokenize=False)
    assert tokenizer.encode(chat) == [tokenizer.convert_tokens_to_ids("<｜turn｜>"), 98, 0]


@pytest.mark.parametrize("eos", ["\n\n", "\n", "\t\t\t", "$"])
def test_white_space_or_a_byte_takes_a_role_as_an_ordinary_token(eos):
    tokenizer = train(documents("prose"), 500, eos_token=eos)
    assert len(tokenizer) == 500
    assert len(tokenizer.encode(".\n\n")) == 1
    assert tokenizer.encode(f"a{eos}") == [98, tokenizer.eos_token_id]
    assert tokenizer.decode([0, tokenizer.eos_token_id]) == f"<|endoftext|>{eos}"


def test_a_template_of_plain_words_needs_no_special_tokens():
    template = "{% for m in messages %}### {{ m.role }} -> [1]: {{ m.content }}\n\n{% endfor %}"
    assert train(documents("prose"), 300, chat_template=template).chat_template == template


def test_a_small_text_gives_fewer_ids_and_says_so():
    with pytest.warns(UserWarning, match="too small for 1,000 ids: the vocabulary has 2"):
        tokenizer = train(["one 12345 好"], 1000)
    assert [tokenizer.decode([i]) for i in tokenizer.encode("one 好")] == ["one", " 好"]


@pytest.mark.parametrize("size", [257, 258, 6000])
def test_the_size_is_exact(size):
    assert len(train(documents("prose"), np.int64(size))) == size


def test_a_sample_reaches_every_part_of_the_input_and_says_so():
    words = [f" {letter * 5}" for letter in "abcde"]
    with pytest.warns(UserWarning, match=r"sample of 0\.3 MB of the text, drawn with seed 0"):
        tokenizer = train((word * 100_000 for word in words), 280, sample_bytes=300_000)
    assert [len(tokenizer.encode(word)) for word in words] == [1] * 5


@pytest.mark.filterwarnings("ignore:Trained on an even sample")
def test_memory_does_not_grow_with_the_input(trained):
    """One huge text that has no spaces, and then many."""
    letters = "".join(random.Random(0).choices("abcdefgh好", k=1_000_000))
    peaks = []
    for texts in [letters * 2], [letters * 30], itertools.repeat(letters, 30):
        tracemalloc.start()
        train(texts, 300, sample_bytes=100_000)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert max(peaks) < peaks[0] + 5e6


def unread():
    raise AssertionError("the texts were read")
    yield


@pytest.mark.parametrize(
    ("texts", "options", "error", "message"),
    [
        ([], {}, ValueError, "no text"),
        (["", [""]], {}, ValueError, "no text"),
        ("corpus.txt", {}, TypeError, r"not str\. For one text, pass \[text\]"),
        (Path("corpus.txt"), {}, TypeError, "for a file, pass it opened"),
        (["a", ["b", None]], {}, TypeError, "text 2 must be a string, not NoneType"),
        ([{"text": "a"}], {}, TypeError, "not dict"),
        ([b"a"], {}, TypeError, "not bytes"),
        (["a", "\ud800"], {}, ValueError, "text 1 has a lone surrogate"),
        (unread(), {"vocab_size": 256}, ValueError, "at least 257"),
        (unread(), {"vocab_size": 257, "pad_token": "<pad>"}, ValueError, "at least 258"),
        (unread(), {"vocab_size": 2**22 + 1}, ValueError, "limit"),
        (unread(), {"vocab_size": 300.5}, TypeError, "integer"),
        (unread(), {"min_frequency": 5}, TypeError, "'min_frequency'"),
        (unread(), {"special_token": ["<a>"]}, TypeError, "'special_token'"),
        (unread(), {"vocab": ["a"]}, TypeError, "'vocab'"),
        (unread(), {"chat_template": CHATML}, ValueError, r"'<\|im_start\|>', '<\|im_end\|>'"),
        (
            unread(),
            {"chat_template": CHATML, "eos_token": "<|im_end|>"},
            ValueError,
            r"writes '<\|im_start\|>', which .* special_tokens=",
        ),
        (unread(), {"chat_template": "[INST]{{ bos_token }}[/INST]"}, ValueError, r"'\[/INST\]'"),
        (unread(), {"sample_bytes": 0}, ValueError, "sample_bytes must be"),
    ],
)
def test_bad_input(texts, options, error, message):
    with pytest.raises(error, match=message):
        train(texts, **{"vocab_size": 300} | options)


def test_the_examples(tmp_path, monkeypatch):
    page = Path(__file__).parents[2] / "docs" / "training.md"
    monkeypatch.chdir(tmp_path)
    Path("corpus.txt").write_text(real.text("prose"), "utf-8")
    for failed, attempted in (
        doctest.testmod(trainer),
        doctest.testfile(str(page), module_relative=False, encoding="utf-8"),
    ):
        assert attempted
        assert not failed
