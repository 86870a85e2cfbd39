"""Inputs that other greedy and byte-level tokenizers are known to get wrong."""

import numpy as np
import pytest
import real
from reference import BYTE_TOKENS, LETTERS, stock_twin
from tokenizers import AddedToken, Tokenizer, models
from tokenizers.decoders import DecodeStream

from greedy_tokenizer import GreedyTokenizerFast


def byte_ids(data):
    return [4 + byte for byte in data]


def test_gpt2(cls, gpt2):
    assert cls.mock_tokenizer(gpt2).tokenize("Hello world") == ["Hello", "Ġworld"]


def test_a_dict_gives_its_own_ids(cls):
    assert cls(vocab={"b": 1, "a": 0}).encode("ab") == [0, 1]


def test_either_spelling_is_recognised(cls):
    assert cls(vocab=["Hello", "Ġworld"]).encode("Hello world") == [0, 1]
    assert cls(vocab=["é", "ą", "a"]).encode("éąa") == [0, 1, 2]
    assert cls(vocab=["Ġ", "a"], spelling="text").encode("Ġa") == [0, 1]


def test_holes_and_duplicates(cls):
    tokenizer = cls(vocab=["a", "", "b", "a", "", "<0x62>", "c"])
    assert (len(tokenizer), tokenizer.encode("abc")) == (7, [3, 5, 6])
    assert tokenizer.decode(range(9)) == "ababc"
    assert tokenizer.add_tokens(["new", "c"]) == 1
    assert tokenizer.encode("newc") == [7, 6]
    vocab = tokenizer.get_vocab()
    assert vocab == {"b": 2, "a": 3, "<0x62>": 5, "c": 6, "new": 7}
    vocab.clear()
    assert tokenizer.get_vocab()


def test_bos_is_in_the_type_ids_and_the_mask(small):
    small.add_bos_token = True
    result = small("ab", return_token_type_ids=True, return_special_tokens_mask=True)
    assert (result.token_type_ids, result.special_tokens_mask) == ([0, 0], [1, 0])


def test_unknown_text(cls):
    tokenizer = cls(vocab=["a", "b"], unk_token="<unk>")
    assert tokenizer.unk_token_id == tokenizer.convert_tokens_to_ids("nope") == 2
    assert tokenizer.tokenize("aXb") == ["a", "<unk>", "b"]
    assert tokenizer("aX你Yb", return_offsets_mapping=True).offset_mapping == [
        (0, 1),
        (1, 4),
        (4, 5),
    ]
    assert tokenizer.decode([2, 2]) == "<unk><unk>"


def test_the_unknown_token_can_come_later():
    tokenizer = GreedyTokenizerFast(vocab=["a"])
    backend = tokenizer.backend_tokenizer
    tokenizer.add_special_tokens({"unk_token": "?"})
    assert tokenizer.encode("aXa") == backend.encode("aXa").ids == [0, 1, 0]


@pytest.mark.parametrize(
    ("ids", "text"),
    [
        (byte_ids(b"\xe4AB"), "\ufffdAB"),
        ([265, *byte_ids(b"\xe4")], "好\ufffd"),
        (byte_ids(b"\xc0\x80"), "\ufffd\ufffd"),
        (byte_ids(b"\xc3\xa9\xc3z"), "é\ufffdz"),
    ],
)
def test_bad_bytes_spare_their_neighbours(small, ids, text):
    assert small.decode(ids) == text
    assert small.convert_tokens_to_string(small.convert_ids_to_tokens(ids)) == text


def test_decode_takes_ints_lists_and_arrays(small):
    assert small.decode(260) == small.decode(np.int64(260)) == small.decode((260,)) == "hello"
    assert small.decode(np.array([1, 260, 261, 10**6]), skip_special_tokens=True) == "hello world"
    assert small.batch_decode(np.array([[260, 3], [262, 263]])) == ["hello<pad>", "ababc"]
    assert small.batch_decode([np.array([260]), []]) == ["hello", ""]
    assert small.decode(small("ab")) == "ab"


def test_streaming_never_rewrites_earlier_text(cls):
    tokenizer = cls.from_vocab_file(real.MISTRAL)
    ids, shown = tokenizer.encode("  Go . 🦩 don't 鬱\n"), ""
    for count in range(len(ids) + 1):
        text = tokenizer.decode(ids[:count]).rstrip("\ufffd")
        assert text.startswith(shown)
        shown = text
    assert shown == "  Go . 🦩 don't 鬱\n"


def test_world(world):
    assert world.encode(" cat ") == [21417, 33]
    assert world.decode([21417, 33]) == " cat "
    assert world.decode([121, 3319]) == "x\ufffd"
    assert world.decode([121, 3319, 167, 170]) == "x🦩"
    assert len(world.get_vocab()) == 65_529 + 1
    assert len(world.encode("a long text " * 9, truncation=True, max_length=4)) == 4
    assert world(["a", "a b"], padding=True, padding_side="left").attention_mask == [[0, 1], [1, 1]]


def test_adding_to_world_survives_saving(cls, world, tmp_path):
    tokenizer = cls.mock_tokenizer(world)
    tokenizer.add_tokens(["<tool>", "señor"])
    tokenizer.save_pretrained(tmp_path)
    for each in tokenizer, cls.from_pretrained(tmp_path):
        assert each.encode("a<tool>b") == [98, 65_530, 99]
        assert each.decode(each.encode("un señor")) == "un señor"


def test_decode_stream_emits_each_character_once(world):
    tokenizer, stream = GreedyTokenizerFast.mock_tokenizer(world), DecodeStream()
    tokenizer.add_tokens(["señor"])
    steps = [stream.step(tokenizer._tokenizer, i) for i in [121, 3319, 167, 170, 65_530]]
    assert steps == ["x", None, None, "🦩", "señor"]


def test_tokens_that_are_not_utf8_survive_saving(cls, tmp_path):
    vocab = [
        LETTERS[0x80],
        LETTERS[0xF0] + LETTERS[0x9F],
        LETTERS[0],
        *map(LETTERS.get, b"\xa6\xa9"),
    ]
    cls(vocab=vocab, spelling="byte-level").save_pretrained(tmp_path)
    loaded = cls.from_pretrained(tmp_path)
    assert loaded.convert_ids_to_tokens(range(5)) == vocab
    assert loaded.encode("\0🦩") == [2, 1, 3, 4]


def test_offsets_in_single_bytes(cls):
    offsets = cls(vocab=BYTE_TOKENS)("a🦩b", return_offsets_mapping=True).offset_mapping
    assert offsets == [(0, 1), *[(1, 2)] * 4, (2, 3)]


def test_split_special_tokens_leaves_them_as_text(small):
    assert small.encode("</s>") == [2]
    assert small.encode("</s>", split_special_tokens=True) == byte_ids(b"</s>")
    small.add_special_tokens({"mask_token": "abc"})
    assert small.encode("abc", split_special_tokens=True) == [262, *byte_ids(b"c")]


@pytest.mark.parametrize("vocab", [BYTE_TOKENS, list(LETTERS.values())], ids=["text", "byte-level"])
def test_added_tokens_are_cut_as_by_tokenizers(cls, vocab, tmp_path):
    added = [
        AddedToken("XY", single_word=True),
        AddedToken("PQR", normalized=True),
        AddedToken("QR", normalized=False),
        AddedToken("<m>", lstrip=True, rstrip=True),
    ]
    tokenizer, reference = (
        cls(vocab=vocab),
        Tokenizer(models.BPE({t: i for i, t in enumerate(BYTE_TOKENS)}, [], byte_fallback=True)),
    )
    tokenizer.add_tokens(added)
    reference.add_tokens(added)
    tokenizer.save_pretrained(tmp_path)
    loaded, saved = cls.from_pretrained(tmp_path), Tokenizer.from_file(f"{tmp_path}/tokenizer.json")
    assert loaded.added_tokens_decoder == tokenizer.added_tokens_decoder
    for text in "XY.", "a XY b", "éXY", "XY_", "PQR", "a \u3000<m>\n\x1cb":
        expected = [
            BYTE_TOKENS.index(t) if t in BYTE_TOKENS else t.strip()
            for t in reference.encode(text).tokens
        ]
        for ids in tokenizer.encode(text), loaded.encode(text), saved.encode(text).ids:
            names = tokenizer.convert_ids_to_tokens(ids)
            in_bytes = {t: b for b, t in LETTERS.items()} | {
                t: b for b, t in enumerate(BYTE_TOKENS)
            }
            assert [in_bytes.get(name, name) for name in names] == expected


def test_an_empty_second_text_is_no_pair_on_its_own(small):
    small.add_eos_token = True
    stock = stock_twin(GreedyTokenizerFast.mock_tokenizer(small))
    assert small("hello", "").input_ids == stock("hello", "").input_ids == [260, 2]
    assert small(["hello"], [""]).input_ids == stock(["hello"], [""]).input_ids == [[260, 2, 2]]


def test_flags_are_applied_and_saved(cls, small, tmp_path):
    small.add_bos_token = True
    assert small.encode("ab") == [1, 262]
    small.save_pretrained(tmp_path)
    assert cls.from_pretrained(tmp_path).encode("ab") == [1, 262]
    assert cls.from_pretrained(tmp_path, add_bos_token=False, add_eos_token=True).encode("ab") == [
        262,
        2,
    ]
    small.add_special_tokens({"bos_token": "<b>"})
    assert small.tokenize("ab", add_special_tokens=True) == ["<b>", "ab"]


@pytest.mark.parametrize("old", ["</s>", "\n\n"])
@pytest.mark.parametrize("flag, expected", [(None, ["<e>"]), (True, ["<e>"]), (False, [])])
def test_a_new_eos_takes_the_old_ones_place(cls, tmp_path, old, flag, expected):
    first = cls(vocab=["a", "\n", "\n\n"], eos_token=old, add_eos_token=True)
    first.save_pretrained(tmp_path)
    keywords = {"eos_token": "<e>"} | ({} if flag is None else {"add_eos_token": flag})
    for second in cls.from_pretrained(tmp_path, **keywords), cls.mock_tokenizer(first, **keywords):
        assert second.tokenize("a", add_special_tokens=True) == ["a", *expected]


def test_a_new_eos_leaves_another_token_in_the_template(cls, tmp_path):
    first = cls(vocab=["a"], eos_token="</s>", add_eos_token=True)
    first.eos_token = None
    first.save_pretrained(tmp_path)
    second = cls.from_pretrained(tmp_path, eos_token="<e>")
    assert second.tokenize("a", add_special_tokens=True) == ["a", "</s>"]


def test_a_flag_leaves_the_rest_of_a_template(cls):
    whisper = cls.mock_tokenizer(real.source("whisper"))
    before = whisper.encode("a")
    whisper.add_eos_token = False
    assert whisper.encode("a") == before[:-1]


def test_replacing_the_extra_special_tokens(cls, small, tmp_path):
    small.add_special_tokens({"additional_special_tokens": ["<x>"]})
    small.add_special_tokens({"additional_special_tokens": ["<y>"]})
    small.save_pretrained(tmp_path)
    for tokenizer in small, cls.from_pretrained(tmp_path):
        assert tokenizer.all_special_tokens[4:] == ["<y>"]
        assert tokenizer.encode("<x><y>") == [266, 267]
