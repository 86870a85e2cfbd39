"""`word_ids()` and its kin give the source's words."""

import copy
import pickle

import pytest
import real
from tokenizers import Encoding

from greedy_tokenizer import GreedyTokenizerFast
from greedy_tokenizer.classes.slow import sam_toolkit
from greedy_tokenizer.encoding.engine import Engine
from greedy_tokenizer.kernel.walk import Kernel

TEXTS = [*real.samples(2, 300), "  two  spaces \n\n it's 12345,ok ", "", " "]


def word_spans(result, row):
    words = zip(result.sequence_ids(row), result.word_ids(row), strict=True)
    return [
        (text, word, result.word_to_chars(row, word, text))
        for text, word in dict.fromkeys(words)
        if word is not None
    ]


@pytest.mark.parametrize("name", ["gpt2", "smollm2", "roberta", "xlm-r", "t5", "bert", "mistral"])
def test_inside_words_they_are_the_sources(name):
    source = real.source(name)
    mock = GreedyTokenizerFast.mock_tokenizer(source, keep_word_boundaries=True)
    texts = [*TEXTS, f"one{source.all_special_tokens[0]} two ﷺ three"]
    ours, theirs = (tokenizer(texts, texts[::-1]) for tokenizer in (mock, source))
    for row in range(len(texts)):
        assert word_spans(ours, row) == word_spans(theirs, row)


@pytest.mark.parametrize("has_kernel", [True, False])
@pytest.mark.parametrize("name", ["gpt2", "smollm2"])
def test_a_token_across_words_is_in_that_of_its_first_visible_character(name, has_kernel, tmp_path):
    source = real.source(name)
    GreedyTokenizerFast.mock_tokenizer(source).save_pretrained(tmp_path)
    mock = GreedyTokenizerFast.from_pretrained(tmp_path)
    if not has_kernel:
        mock._state.engine = Engine(mock.engine.definition, sam_toolkit)
    assert isinstance(mock.engine.encoder.matcher, Kernel) == has_kernel
    texts = [*TEXTS, f"one{source.eos_token} two"]
    ours, theirs = mock(texts, return_offsets_mapping=True), source(texts)
    for row, (text, spans) in enumerate(zip(texts, ours.offset_mapping, strict=True)):
        visible = [next((n for n in range(*at) if not text[n].isspace()), at[0]) for at in spans]
        assert ours.word_ids(row) == [theirs.char_to_word(row, at) for at in visible]


def test_without_a_source_words_part_at_white_space():
    world = GreedyTokenizerFast.from_vocab_file(real.WORLD)
    result = world(" unfit,\n\nyes<|endoftext|>no ")
    assert result.tokens() == ["Ġunf", "it", ",", "ĊĊ", "yes", "<|endoftext|>", "no", "Ġ"]
    assert result.word_ids() == [0, 0, 0, 1, 1, 2, 3, 3]
    assert (result.word_to_tokens(1), result.char_to_word(3)) == ((3, 5), 0)


@pytest.mark.parametrize("keep", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_words_survive_overflow_padding_and_copying(keep):
    tokenizer = GreedyTokenizerFast(vocab=["a", " b", "c"], pad_token="<p>", padding_side="left")
    options = {"max_length": 3, "truncation": True, "padding": True}
    result = keep(tokenizer("ac b bc", return_overflowing_tokens=True, **options))
    assert type(result[0]) is Encoding
    assert [result.word_ids(0), result.word_ids(1)] == [[0, 0, 1], [None, 2, 2]]
    assert tokenizer("ac b bc", **options)[0].overflowing[0].word_ids == [None, 2, 2]


def test_the_words_are_those_of_the_call(gpt2):
    words = ["Hello", "unbelievably"]
    results = gpt2(words, is_split_into_words=True), gpt2([words], is_split_into_words=True)
    expected = [0] + [1] * len(gpt2.encode(words[1]))
    words.clear()
    assert [result.word_ids() for result in results] == [expected] * 2


def test_a_keyword_for_the_stock_class_does_not_change_the_words(gpt2):
    options = {} if real.IS_V4 else {"a_keyword_of_the_future": 1}
    assert gpt2("unbelievably so", **options).word_ids()[-2:] == [0, 1]
    assert gpt2("unbelievably so", max_length=99, stride=99).word_ids()[-2:] == [0, 1]
