import copy
import json

import pytest
import real
import transformers
from reference import matchable, naive_ids, stock_twin
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers
from transformers import AutoTokenizer, PreTrainedTokenizer, PreTrainedTokenizerFast

from greedy_tokenizer import GreedyTokenizer, GreedyTokenizerFast

FAMILIES = [*real.HUB, "mistral", "byt5", "tekken", "clip", "suffix", "wordlevel"]


def texts_for(name):
    return [text.upper() for text in real.samples()] if name == "wav2vec2" else real.samples()


@pytest.mark.parametrize("name", FAMILIES)
def test_a_mock_keeps_the_meaning_of_its_source(name, tmp_path):
    source, texts = real.source(name), texts_for(name)
    mock = GreedyTokenizerFast.mock_tokenizer(source)
    theirs, ours = source(texts)["input_ids"], mock(texts)["input_ids"]

    assert len(mock) == len(source)
    assert sum(map(len, ours)) <= 1.1 * sum(map(len, theirs))
    for their_ids, our_ids in zip(theirs, ours, strict=True):
        if source.unk_token_id not in their_ids:
            assert mock.unk_token_id not in our_ids or mock.unk_token_id is None
        if source.unk_token_id not in their_ids or name not in ("clip", "suffix"):
            assert mock.decode(our_ids) == source.decode(their_ids)
    if name in ("bert", "mbert", "wordlevel", "byt5"):
        assert ours == theirs
    if name not in ("byt5", "tekken"):  # these two have spellings of their own for bytes
        respelled = {t.replace("▁", " "): i for t, i in source.get_vocab().items() if t}
        assert {t.replace("▁", " "): i for t, i in mock.get_vocab().items()} == respelled

    assert mock.engine.encoder is not None
    mock.save_pretrained(tmp_path)
    assert AutoTokenizer.from_pretrained(tmp_path, trust_remote_code=False)(texts).input_ids == ours
    slow = GreedyTokenizer.from_pretrained(tmp_path)
    assert slow(texts).input_ids == ours
    assert slow.batch_decode(ours) == mock.batch_decode(ours)
    assert slow.get_vocab() == mock.get_vocab()


@pytest.mark.parametrize("name", [*real.HUB, "mistral", "byt5"])
def test_templates_and_settings_carry_over(cls, name):
    source = real.source(name)
    mock = cls.mock_tokenizer(source)
    options = {"return_token_type_ids": True, "return_special_tokens_mask": True}
    for texts in ["A"], ["A", "I"]:
        assert dict(mock(*texts, **options)) == dict(source(*texts, **options))
    for setting in [
        "model_max_length",
        "padding_side",
        "truncation_side",
        "chat_template",
        "model_input_names",
    ]:
        assert getattr(mock, setting) == getattr(source, setting)
    if name != "wav2vec2":  # its `|` is a special token in transformers 5
        assert set(mock.all_special_tokens) == set(source.all_special_tokens)
        assert mock.get_added_vocab() == source.get_added_vocab()


@pytest.mark.parametrize("name", ["gpt2", "smollm2", "tekken", "xlm-r"])
def test_word_boundaries(name):
    source = real.source(name)
    mock = GreedyTokenizerFast.mock_tokenizer(source, keep_word_boundaries=True)
    texts = [*real.samples(), "emoji 🦩 and 𠀀, I'M  12345 ſ'ſ \x1c\x85 x"]
    assert mock(texts).input_ids == stock_twin(mock)(texts).input_ids
    if name == "gpt2":
        tokens = matchable(mock.convert_ids_to_tokens(range(50_256)), "byte-level")
        text = real.text("code")[:3000]
        words = source.backend_tokenizer.pre_tokenizer.pre_tokenize_str(text)
        expected = [i for _, (a, b) in words for i in naive_ids(tokens, text[a:b].encode())]
        assert (
            mock.encode(text) == expected != GreedyTokenizerFast.mock_tokenizer(source).encode(text)
        )


def test_roberta_trims_offsets():
    source, text = real.source("roberta"), "Hello  world <mask> ."
    mock = GreedyTokenizerFast.mock_tokenizer(source)
    assert mock(text, return_offsets_mapping=True) == source(text, return_offsets_mapping=True)


@pytest.mark.parametrize("name", ["mistral", "t5"])
@pytest.mark.parametrize("text", ["go", " go", "<s>go", "go</s>go", "Hello"])
def test_the_prefix_space_rule_is_the_sources(cls, name, text):
    assert cls.mock_tokenizer(real.source(name)).encode(text) == real.source(name).encode(text)


def test_without_a_prefix_space_the_vocabulary_is_matched_as_plain_text(cls):
    source = real.source("mistral")
    mock = cls.mock_tokenizer(source, add_prefix_space=False)
    vocab = [token.replace("▁", " ") for token in source.convert_ids_to_tokens(list(range(32_000)))]
    text = real.text("code")[:2000] + "a▁b"
    ids = mock.encode(text, add_special_tokens=False)
    assert ids == naive_ids(matchable(vocab, "text"), text.encode())
    assert mock.decode(ids) == text
    t5 = cls.mock_tokenizer(real.source("t5-file"), add_prefix_space=False)
    assert t5.tokenize("Hello world") == ["He", "ll", "o", " world"]


def test_a_prefix_space_can_be_added(cls):
    mock = cls.mock_tokenizer(real.source("gpt2"), add_prefix_space=True)
    assert mock.tokenize("Hello world") == ["ĠHello", "Ġworld"]


@pytest.mark.parametrize("keyword", ["substitute_space", "substitue_space"])
def test_keeping_the_sentencepiece_spelling(cls, keyword):
    mock = cls.mock_tokenizer(real.source("mistral"), **{keyword: False})
    assert mock.tokenize("Hello world") == ["▁Hello", "▁world"]
    assert mock.decode(mock.encode("Hello world"), skip_special_tokens=True) == "Hello world"


def test_proc_token_and_overrides(cls):
    calls = {}

    def respell(token_id, token, is_special):
        calls[token_id] = token, is_special
        return {"<s>": "[BEGIN]", "▁world": "▁wörld", "▁Hello": ""}.get(token, token)

    mock = cls.mock_tokenizer(
        real.source("mistral"), proc_token=respell, pad_token="<pad>", model_max_length=9
    )
    assert (calls[1], calls[1526]) == (("<s>", True), ("▁world", False))
    assert mock.encode("wörld") == [1, 1526]
    assert mock.decode([1, 1526, 22557]) == "[BEGIN] wörld"
    assert (mock.bos_token, mock.pad_token_id, mock.model_max_length) == ("[BEGIN]", 32_000, 9)


@pytest.mark.parametrize("name", ["mistral", "bert", "gpt2", "clip"])
def test_mocking_a_greedy_tokenizer_changes_nothing(cls, name, tmp_path):
    first = GreedyTokenizerFast.mock_tokenizer(real.source(name), keep_word_boundaries=True)
    first.save_pretrained(tmp_path / "a")
    for number, again in enumerate(
        [cls.mock_tokenizer(first), cls.from_other_pretrained(tmp_path / "a")]
    ):
        again.save_pretrained(tmp_path / str(number))
        for file in "tokenizer.json", "tokenizer_config.json":
            assert json.loads((tmp_path / str(number) / file).read_bytes()) == json.loads(
                (tmp_path / "a" / file).read_bytes()
            )


def test_word_boundaries_cannot_be_kept_where_there_are_none(cls):
    for greedy in cls(vocab=["a"]), cls.mock_tokenizer(real.source("gpt2")):
        with pytest.raises(ValueError, match="no word boundaries to keep"):
            cls.mock_tokenizer(greedy, keep_word_boundaries=True)
    for name in "gpt2", "mistral", "wordlevel":
        first = cls.mock_tokenizer(real.source(name), keep_word_boundaries=True)
        again = cls.mock_tokenizer(first, keep_word_boundaries=True)
        assert again.engine.definition.to_json() == first.engine.definition.to_json()


def test_text_without_a_token_is_dropped_if_the_source_drops_it(cls, tmp_path):
    source, texts = real.source("smollm2"), ["a\x04b", "\x04", "x \x1d\x13 y", "a\U00040000b"]
    mock = cls.mock_tokenizer(source)
    mock.save_pretrained(tmp_path)
    for tokenizer in mock, AutoTokenizer.from_pretrained(tmp_path, trust_remote_code=False):
        assert tokenizer(texts[:2]).input_ids == source(texts[:2]).input_ids
        assert [*map(tokenizer.decode, tokenizer(texts).input_ids)] == [
            *map(source.decode, source(texts).input_ids)
        ]
    asked = cls.mock_tokenizer(source, unk_token="<|endoftext|>")
    assert asked.tokenize("a\x04b") == ["a", "<|endoftext|>", "b"]


def test_spaces_keep_their_spelling_where_a_step_tells_them_apart(cls):
    backend = Tokenizer(models.Unigram([("<unk>", 0), ("a", 0), ("▁a", 0)], 0))
    backend.normalizer = normalizers.Replace(" ", "▁")
    backend.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    assert cls.mock_tokenizer(backend).encode("a a\na") == backend.encode("a a\na").ids


@pytest.mark.parametrize("name", ["gpt2", "t5"])
def test_words_are_the_sources(name):
    source, text = real.source(name), "It's callbacks, not 12 tokenizers"
    ours, theirs = GreedyTokenizerFast.mock_tokenizer(source)(text), source(text)
    assert [*map(ours.char_to_word, range(len(text)))] == [
        *map(theirs.char_to_word, range(len(text)))
    ]


def test_a_source_with_dropout(cls):
    source = copy.deepcopy(real.source("suffix"))
    source.backend_tokenizer.model.dropout = 0.5
    assert cls.mock_tokenizer(source).tokenize("the") == ["the</w>"]
    assert source.backend_tokenizer.model.dropout == 0.5


def test_the_source_is_never_modified(cls):
    source = copy.deepcopy(real.source("roberta"))
    source("a", padding="max_length", truncation=True, max_length=8)
    before = source.backend_tokenizer.to_str(), repr(source), list(source.model_input_names)
    mock = cls.mock_tokenizer(source, proc_token=lambda i, t, special: t.upper() if special else t)
    mock.add_special_tokens({"pad_token": "[P]"})
    mock.model_input_names.append("more")
    assert (source.backend_tokenizer.to_str(), repr(source), source.model_input_names) == before


def test_a_slow_source(cls):
    source = AutoTokenizer.from_pretrained(real.HUB["bert"], use_fast=False)
    assert (
        cls.mock_tokenizer(source)(real.samples()[:12]).input_ids
        == source(real.samples()[:12]).input_ids
    )


class Sounds(PreTrainedTokenizer):
    vocab_size = 2

    def get_vocab(self):
        return {"ah": 0, "oh": 1}

    def _tokenize(self, text):
        return ["ah" if len(word) % 2 else "oh" for word in text.split()]

    def _convert_token_to_id(self, token):
        return self.get_vocab().get(token)


class Shouting(transformers.ByT5Tokenizer):
    def _tokenize(self, text):
        return super()._tokenize(text.replace("Hello", "HELLO"))


def test_what_cannot_be_mocked_faithfully_is_refused(cls):
    with pytest.raises(ValueError, match="Sounds splits text in Python"):
        cls.mock_tokenizer(Sounds())
    with pytest.raises(ValueError, match="rewrites text"):
        cls.mock_tokenizer(Shouting())
    both = Tokenizer(
        models.BPE({"a": 0}, [], continuing_subword_prefix="##", end_of_word_suffix="</w>")
    )
    with pytest.raises(ValueError, match="both the word prefix"):
        cls.mock_tokenizer(PreTrainedTokenizerFast(tokenizer_object=both))
    custom = copy.deepcopy(real.source("wordlevel"))
    custom.backend_tokenizer.pre_tokenizer = pre_tokenizers.PreTokenizer.custom(object())
    with pytest.raises(ValueError, match="PreTokenizer"):
        cls.mock_tokenizer(custom)
    with pytest.raises(TypeError, match="from_other_pretrained"):
        cls.mock_tokenizer("gpt2")


def test_special_tokens_never_come_from_normalized_text(cls):
    backend = Tokenizer(models.WordLevel({"<unk>": 0, "</s>": 1, "a": 2}, "<unk>"))
    backend.normalizer, backend.pre_tokenizer = (
        normalizers.Lowercase(),
        pre_tokenizers.WhitespaceSplit(),
    )
    mock = cls.mock_tokenizer(PreTrainedTokenizerFast(tokenizer_object=backend, eos_token="</s>"))
    assert mock.encode("A </S> </s>") == [2, 0, 1]
    assert GreedyTokenizerFast.mock_tokenizer(mock).backend_tokenizer.encode("A </S> </s>").ids == [
        2,
        0,
        1,
    ]


@pytest.mark.parametrize("name", ["gpt2", "mistral", "t5", "bert", "clip", "wordlevel"])
def test_training_a_new_vocabulary(cls, name, tmp_path):
    old = cls.mock_tokenizer(real.source(name))
    texts = real.text("prose").splitlines()
    new = old.train_new_from_iterator(texts, 900, new_special_tokens=["<new>"], show_progress=False)
    assert type(new) is cls
    assert 300 < len(new) <= 900
    assert set(new.all_special_tokens) == {*old.all_special_tokens, "<new>"}
    assert new.tokenize("", add_special_tokens=True) == old.tokenize("", add_special_tokens=True)
    text = "the value of an expression"
    ids = new.encode(text)
    assert len(ids) < 12
    assert new.decode(ids, skip_special_tokens=True).strip() == text
    new.save_pretrained(tmp_path)
    assert AutoTokenizer.from_pretrained(tmp_path, trust_remote_code=False).encode(text) == ids


def test_training_can_rename_special_tokens(small):
    small.add_bos_token = True
    new = small.train_new_from_iterator(
        ["ab ab cd"], 300, special_tokens_map={"<s>": "<b>"}, show_progress=False
    )
    assert new.tokenize("ab cd你", add_special_tokens=True) == [
        "<b>",
        "ab",
        " cd",
        "<0xE4>",
        "<0xBD>",
        "<0xA0>",
    ]
