"""A string that a user adds, or gives a role, is text. One folder gives one set of ids."""

import copy
import json
from pathlib import Path

import pytest
import real
from families import EXACT, PARTS, SPACED, TEXTS, TOKENS, WORDWISE, family, with_loaded
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import AddedToken
from transformers import AutoTokenizer

from greedy_tokenizer import GreedyTokenizer, GreedyTokenizerFast

CLASSES = st.sampled_from([GreedyTokenizer, GreedyTokenizerFast])


@pytest.mark.parametrize("name", EXACT + WORDWISE)
@settings(max_examples=12)
@given(
    CLASSES,
    st.lists(st.tuples(TOKENS, st.booleans()), min_size=1, max_size=5),
    st.lists(TEXTS, min_size=8),
)
def test_adding_tokens_never_changes_what_text_decodes_to(name, cls, added, texts):
    before = family(cls, name)
    tokenizer = copy.deepcopy(before)
    tokenizer.add_tokens([AddedToken(text, single_word=alone) for text, alone in added])
    seen = (lambda text: text) if name in EXACT else lambda text: "".join(text.split())
    everyone = with_loaded(tokenizer)
    for text in [*texts, *PARTS, *(f"a{token} b" for token, _ in added)]:
        ids, expected = tokenizer.encode(text), seen(before.decode(before.encode(text)))
        assert seen(tokenizer.convert_tokens_to_string(tokenizer.tokenize(text))) == expected
        for each in everyone:
            assert (each.encode(text), seen(each.decode(ids))) == (ids, expected)
    assert everyone[1].engine.definition.to_json() == tokenizer.engine.definition.to_json()


@pytest.mark.parametrize("name", [*EXACT, *WORDWISE, "WordLevel"])
@settings(max_examples=8)
@given(CLASSES, st.data(), st.lists(TEXTS, min_size=8))
def test_a_role_for_an_ordinary_token_changes_no_id(name, cls, data, texts):
    before = family(cls, name)
    known = [t for t in [*SPACED, "\n", "A"] if before.engine.definition.id_of_text(t) is not None]
    roles = {role: data.draw(st.sampled_from(known)) for role in ("eos_token", "pad_token")}
    by_attribute, by_method = copy.deepcopy(before), copy.deepcopy(before)
    by_attribute.eos_token, by_attribute.pad_token = roles.values()
    assert by_method.add_special_tokens(roles) == 0
    tokenizer = data.draw(
        st.sampled_from([by_attribute, by_method, cls.mock_tokenizer(before, **roles)])
    )
    everyone = with_loaded(tokenizer)
    assert everyone[1].special_tokens_map == tokenizer.special_tokens_map
    assert everyone[1].engine.definition.to_json() == tokenizer.engine.definition.to_json()
    for each in everyone:
        assert len(each) == len(before)
        assert [each.eos_token_id, each.pad_token_id] == [
            by_attribute.eos_token_id,
            by_attribute.pad_token_id,
        ]
        for text in [*texts, *PARTS, *SPACED]:
            ids = before.encode(text)
            assert (each.encode(text), each.decode(ids)) == (ids, before.decode(ids))


@pytest.mark.parametrize("letters", ["čğđ", "ăâđêôơư", " \n\t"])
def test_an_alphabet_can_be_added(cls, gpt2, letters):
    tokenizer = cls.mock_tokenizer(gpt2)
    tokenizer.add_tokens(list(letters))
    for letter in letters:
        (token_id,) = tokenizer.encode(letter)
        assert tokenizer.decode([token_id]) == letter
        assert gpt2.encode(letter) == [token_id] or len(gpt2.encode(letter)) > 1
    text = "večer\r\n\n" + "".join(map(chr, range(0x200)))
    assert tokenizer.decode(tokenizer.encode(text)) == text
    assert len(tokenizer.get_vocab()) == len(tokenizer)


def test_a_backend_in_use_and_its_file_alone_follow_an_addition(tmp_path):
    tokenizer = copy.deepcopy(family(GreedyTokenizerFast, "byte-level"))
    backend, text = tokenizer.backend_tokenizer, "č\r bé\n\né ab"
    tokenizer.add_tokens(["č", "bé", "é", "\n", " ", "Ċ"])
    tokenizer.save_pretrained(tmp_path)
    alone = GreedyTokenizerFast.from_vocab_file(tmp_path / "tokenizer.json")
    ours = tokenizer(text, return_offsets_mapping=True)
    assert backend.encode(text).ids == alone.encode(text) == ours.input_ids
    assert backend.encode(text).offsets == ours.offset_mapping
    assert backend.decode(ours.input_ids) == alone.decode(ours.input_ids) == text


def test_a_blank_line_ends_worlds_texts(cls, tmp_path):
    template = "\n{% for m in messages %}{{ m.content + eos_token }}{% endfor %}"
    tokenizer = cls.from_vocab_file(real.WORLD, eos_token="\n\n", chat_template=template)
    tokenizer.save_pretrained(tmp_path / "a")
    stock = AutoTokenizer.from_pretrained(tmp_path / "a", trust_remote_code=False)
    stock.save_pretrained(tmp_path / "b")
    again = cls.from_pretrained(tmp_path / "b")
    for each in again, cls.mock_tokenizer(stock):
        assert (each.eos_token, each.chat_template) == ("\n\n", template)
    assert again.convert_tokens_to_ids(again.eos_token) == 261
    for each in tokenizer, stock, again:
        assert (each.bos_token_id, each.eos_token_id, each.pad_token_id) == (0, 261, 0)
        assert each.encode("a\n\nb \n\nĊĊ")[:4] == [98, 261, 99, 3336]
        assert 261 not in each.encode("ĊĊ")
        assert each.decode([98, 261, 0], skip_special_tokens=True) == "a\n\n"
        chat = each.apply_chat_template([{"role": "user", "content": "a "}], return_dict=False)
        assert chat[-1] == 3336


def test_a_role_is_text_and_can_be_set_by_id(cls):
    tokenizer = copy.deepcopy(family(cls, "byte-level"))
    tokenizer.eos_token = "é"
    assert tokenizer.all_special_ids == [tokenizer.eos_token_id] == tokenizer.encode("é")
    tokenizer.pad_token_id = tokenizer.encode("\n")[0]
    assert tokenizer.pad_token == "\n"
    tokenizer.pad_token_id = half = tokenizer.convert_tokens_to_ids("é")
    assert [each.pad_token_id for each in with_loaded(tokenizer)] == [half] * 3
    with pytest.raises(ValueError, match="no token has the id 999"):
        tokenizer.pad_token_id = 999


def test_a_role_makes_a_marker_special(cls):
    vocab = ["a", " ", " <", "</s>", "PAD", "aa", " aa"]
    tokenizer = cls(vocab=vocab, eos_token="</s>", pad_token="PAD", sep_token="aa")
    assert tokenizer.encode(" aa </s>PAD") == [6, 1, 3, 4]
    assert tokenizer.decode([5, 3, 4], skip_special_tokens=True) == "aa"
    assert cls(vocab=vocab, sep_token=AddedToken("aa", special=True)).encode(" aa") == [1, 5]


def test_a_normalized_special_token_is_skipped(cls):
    tokenizer = copy.deepcopy(family(cls, "byte-level"))
    tokenizer.add_tokens([AddedToken("<｜end▁of▁text｜>", special=True, normalized=True)])
    for each in with_loaded(tokenizer):
        assert each.decode(each.encode("a<｜end▁of▁text｜>"), skip_special_tokens=True) == "a"


def test_a_word_added_to_mistral_is_as_in_llamas_class(cls):
    tokenizer, source = cls.from_vocab_file(real.MISTRAL), copy.deepcopy(real.source("mistral"))
    for each in tokenizer, source:
        each.add_tokens(["COVID"])
    for text in "I had COVID twice", "(COVID)", "COVID":
        ids = tokenizer.encode(text)
        assert ids == source.encode(text, add_special_tokens=False)
        assert tokenizer.decode(ids) == text


@pytest.mark.parametrize(
    "bad",
    [
        {"pad_token": "\ud800"},
        {"pad_token": "x" * 20_000},
        {"nonsense": "x"},
        {"pad_token": 5},
        {"additional_special_tokens": ["<x>", "<0x41>"]},
    ],
)
def test_a_refused_edit_changes_nothing(small, bad):
    def state():
        return small.all_special_tokens, small.engine.definition.to_json(), small.add_bos_token

    small.add_bos_token = True
    before = state()
    with pytest.raises((ValueError, AssertionError)):
        small.add_special_tokens({"unk_token": "<?>", "bos_token": "</s>", "eos_token": "ab"} | bad)
    assert state() == before


def test_a_folder_from_when_they_were_spellings_keeps_its_ids(cls):
    folder = Path(__file__).with_name("format_1_spellings")
    expected = json.loads((folder / "expected.json").read_text("utf-8"))
    for each in with_loaded(cls.from_pretrained(folder)):
        assert {text: each.encode(text) for text in expected["ids"]} == expected["ids"]
        assert each.all_special_ids == expected["role_ids"]
        assert [each.decode([i]) for i in range(len(each))] == expected["decoded"]


def test_a_folder_that_would_give_two_sets_of_ids_is_refused(cls):
    tokenizer = copy.deepcopy(family(cls, "text"))
    tokenizer.pad_token = "a"
    tokenizer.add_tokens([" ab"])
    assert len({tuple(each.encode("aba ab a")) for each in with_loaded(tokenizer)}) == 1
    tokenizer.add_prefix_space = True
    with pytest.raises(ValueError, match="Make the first special"):
        with_loaded(tokenizer)
