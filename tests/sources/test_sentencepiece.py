"""SentencePiece models, against the `sentencepiece` package and transformers' own classes."""

import unicodedata
from functools import cache

import pytest
import real
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st
from sentencepiece import SentencePieceProcessor
from sentencepiece.sentencepiece_model_pb2 import ModelProto
from small_sources import build, fast_class, fitting, sentencepiece_model, written
from transformers import AutoTokenizer

from greedy_tokenizer import GreedyTokenizerFast

WHOLE = "<end_of_turn>", "（笑）", "\n", "ﬁx", "e.g."
BYTES = {"byte_fallback": True, "user_defined_symbols": WHOLE}
RAW = {"normalization_rule_name": "identity", "remove_extra_whitespaces": False}
MODELS = {
    "unigram": BYTES,
    "bpe": BYTES | {"model_type": "bpe"},
    "folded": BYTES | {"normalization_rule_name": "nmt_nfkc_cf"},
    "llama": BYTES | RAW | {"model_type": "bpe"},
    "gemma": BYTES | RAW | {"model_type": "bpe", "add_dummy_prefix": False},
}
DECOMPOSED = [unicodedata.normalize("NFD", word) for word in ("한국어", "Việt", "ガ", "Café")]
PARTS = [*WHOLE, *DECOMPOSED, "ｶﾞ", "(笑)", "ﬁ", "ok.", "the", "Value", " ", "  ", "\t", "<", "🦩"]
PARTS += ["\x01", "1"]


@cache
def both(cls, name):
    model = sentencepiece_model(**MODELS[name])
    return cls.from_vocab_file(written(model)), SentencePieceProcessor(model_proto=model)


@pytest.mark.parametrize("name", MODELS)
@settings(max_examples=40)
@given(text=st.lists(st.sampled_from(PARTS), max_size=6).map("".join))
def test_the_same_text_is_matched_and_the_same_pieces_stay_whole(cls, name, text):
    mock, reference = both(cls, name)
    ours, theirs = mock.encode(text), reference.encode(text)
    assert mock.decode(ours) == reference.decode(ours) == reference.decode(theirs)
    whole = set(map(reference.piece_to_id, WHOLE))
    assert reference.unk_id() not in whole
    assert [i for i in ours if i in whole] == [i for i in theirs if i in whole]


@pytest.mark.parametrize("name", MODELS)
def test_user_defined_pieces_also_in_the_saved_file(cls, name, tmp_path):
    mock, reference = both(cls, name)
    mock.save_pretrained(tmp_path)
    texts = ["<end_of_turn>", ".<end_of_turn>", "a （笑） a", "（笑）（笑）\n", "\x01a"]
    for tokenizer in mock, AutoTokenizer.from_pretrained(tmp_path, trust_remote_code=False):
        assert tokenizer(texts).input_ids == reference.encode(texts)
        assert tokenizer("a（笑）", return_offsets_mapping=True).offset_mapping[-1] == (1, 4)


@pytest.mark.parametrize("text", DECOMPOSED)
def test_decomposed_letters_are_composed(cls, text):
    mock = cls.from_vocab_file(written(sentencepiece_model()))
    assert mock.encode(text) == mock.encode(unicodedata.normalize("NFC", text))
    assert mock.unk_token_id not in mock.encode(text)


def test_both_characters_of_a_line_end_count(cls):
    model = sentencepiece_model(remove_extra_whitespaces=False)
    reference = SentencePieceProcessor(model_proto=model)
    assert cls.from_vocab_file(written(model)).encode("a\r\na") == reference.encode("a\r\na")


def test_unused_pieces_never_match(cls):
    model = ModelProto.FromString(sentencepiece_model())
    (the,) = cls.from_vocab_file(written(model.SerializeToString())).encode("the")
    model.pieces[the].type = ModelProto.SentencePiece.UNUSED
    mock = cls.from_vocab_file(written(model.SerializeToString()))
    assert the not in mock.encode("the")
    assert mock.decode(mock.encode("the")) == mock.decode([the]) == "the"


def test_rules_of_a_models_own(cls, tmp_path):
    def opened(rules):
        (path := tmp_path / f"{len(rules)}.tsv").write_text(rules)
        return cls.from_vocab_file(written(sentencepiece_model(normalization_rule_tsv=str(path))))

    assert opened("51\t74\n").tokenize("Qhe") == ["▁the"]
    with pytest.raises(ValueError, match="rule from 'QQ' to 't'"):
        opened("51 51\t74\n")


def test_the_prefix_goes_before_the_text_alone(cls):
    mock, reference = cls.from_vocab_file(real.MISTRAL), SentencePieceProcessor(str(real.MISTRAL))
    assert mock.decode(mock.encode("  go")) == reference.decode(mock.encode("  go")) == "  go"
    mock.add_tokens(["COVID"])
    mock.add_tokens(["<tool>"], special_tokens=True)
    for text in "I had COVID twice", "(COVID)", "go<s>go", "go</s> go", "a <tool> b<tool>c":
        assert mock.decode(mock.encode(text)) == text
    assert mock.tokenize("(COVID) go<s>go") == ["▁(", "COVID", ")", "▁go", "<s>", "go"]


@pytest.mark.parametrize("keep_word_boundaries", [False, True])
def test_gemma_has_the_same_ids_in_both_spellings(cls, keep_word_boundaries):
    source = fitting(fast_class("Gemma"))
    mock, spelled = (
        cls.mock_tokenizer(source, substitute, keep_word_boundaries=keep_word_boundaries)
        for substitute in (True, False)
    )
    assert mock.tokenize("the the value")[-2:] == [" the", " value"]
    assert mock(real.samples()[:6]).input_ids == spelled(real.samples()[:6]).input_ids


@pytest.mark.parametrize("name", ["T5", "DebertaV2"])
def test_byte_pieces_of_a_model_without_byte_fallback(cls, name, tmp_path):
    layout = {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1}
    model = sentencepiece_model(byte_fallback=True, control_symbols=("[CLS]", "[SEP]"), **layout)
    source = build(fast_class(name), {".model": model}, unk_token="<unk>")
    mock, byte = cls.mock_tokenizer(source), source.convert_tokens_to_ids("<0x41>")
    mock.save_pretrained(tmp_path)
    for tokenizer in mock, AutoTokenizer.from_pretrained(tmp_path, trust_remote_code=False):
        assert tokenizer.encode("the 🦩 value") == source.encode("the 🦩 value")
        assert tokenizer.decode([byte]) == source.decode([byte])


def test_a_python_class_that_falls_back_to_bytes():
    model = sentencepiece_model(byte_fallback=True)
    source = build(transformers.BertGenerationTokenizer, {".model": model})
    assert GreedyTokenizerFast.mock_tokenizer(source).encode("the 🦩") == source.encode("the 🦩")
