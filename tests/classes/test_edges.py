"""No edit leaves text without a token, a question has one answer, and nothing is ignored."""

import copy

import pytest
import real
from families import EXACT, PARTS, SPACED, TEXTS, WORDWISE, family, mocked, with_loaded
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import BYTE_TOKENS
from tokenizers import AddedToken, decoders, models, normalizers, pre_tokenizers

from greedy_tokenizer import GreedyTokenizer, GreedyTokenizerFast
from greedy_tokenizer.definition.spaces import with_real_spaces


@pytest.mark.parametrize("name", ["gpt2", "smollm2", "mistral", "world"])
def test_a_special_line_feed_is_still_the_token_for_a_line_feed(cls, name):
    before = (
        cls.from_vocab_file(real.WORLD)
        if name == "world"
        else cls.mock_tokenizer(real.source(name))
    )
    tokenizer = cls.mock_tokenizer(before, additional_special_tokens=["\n"])
    for each in with_loaded(tokenizer):
        assert each.encode("a\nb", split_special_tokens=True) == before.encode("a\nb")


def test_a_special_token_for_single_words_is_ordinary_inside_one(cls, gpt2):
    tokenizer = cls.mock_tokenizer(gpt2, sep_token=AddedToken("!", single_word=True))
    assert [each.encode("a!b") for each in with_loaded(tokenizer)] == [[64, 0, 65]] * 3


@pytest.mark.parametrize("name", [*EXACT, *WORDWISE, "WordLevel"])
@settings(max_examples=10)
@given(
    st.sampled_from([GreedyTokenizer, GreedyTokenizerFast]),
    st.lists(st.tuples(st.sampled_from(SPACED + PARTS), st.booleans()), min_size=1, max_size=4),
    st.lists(TEXTS, min_size=6),
)
def test_making_tokens_special_leaves_no_text_without_a_token(name, cls, special, texts):
    before = family(cls, name)
    tokenizer = copy.deepcopy(before)
    tokenizer.add_tokens(
        [AddedToken(t, single_word=alone, special=True, normalized=False) for t, alone in special]
    )
    everyone = with_loaded(tokenizer)
    for text in [*texts, *(f"a{token}b" for token, _ in special)]:
        ids = tokenizer.encode(text, split_special_tokens=True)
        assert tokenizer.decode(ids) == before.decode(before.encode(text))
        for each in everyone:
            assert each.encode(text) == tokenizer.encode(text)
            assert each.encode(text, split_special_tokens=True) == ids


@pytest.mark.parametrize("text", ["§", "é", "Ġ"])
def test_a_role_has_one_id(cls, text):
    tokenizer = cls(vocab=["a", "§", "Â§", "é", "Ã©", "Ġ", "Äł"], spelling="byte-level")
    tokenizer.pad_token = text
    for each in with_loaded(tokenizer):
        assert (
            [each.pad_token_id] == [each.convert_tokens_to_ids(each.pad_token)] == each.encode(text)
        )
        assert each.convert_tokens_to_ids(each.convert_ids_to_tokens(range(7))) == [*range(7)]
    tokenizer.pad_token = None
    assert tokenizer.convert_ids_to_tokens([1, 3, 5]) == ["§", "é", "Ġ"]


def test_skipping_special_tokens_has_one_answer(cls):
    tokenizer = cls(vocab=["a", "\n", "\n\n", " \n\n"], eos_token="\n\n", bos_token="<s>")
    tokenizer.add_tokens(["COVIDX"])
    tokenizer.sep_token = "COVIDX"
    ids = tokenizer.encode("<s>a\n\nCOVIDX")
    everyone = with_loaded(tokenizer)
    assert {each.decode(ids, skip_special_tokens=True) for each in everyone} == {"a\n\nCOVIDX"}
    for each in *everyone[:2], cls.mock_tokenizer(tokenizer):
        assert each.convert_ids_to_tokens(ids, skip_special_tokens=True) == ["a", "\n\n", "COVIDX"]


@pytest.mark.parametrize(
    "method",
    ["_tokenize", "prepare_for_tokenization", "build_inputs_with_special_tokens", "_decode"],
)
def test_an_override_that_would_be_ignored_is_refused(method):
    mixin = type("Mixin", (), {method: lambda *_: None})
    for bases, own in ((GreedyTokenizer,), vars(mixin)), ((mixin, GreedyTokenizer), {}):
        with pytest.raises(TypeError, match=f"overrides {method}"):
            type("Mine", bases, dict(own))


@pytest.mark.parametrize(
    "keyword", ["vocab", "keep_word_boundary", "special_token", "tokenizer_file"]
)
def test_mocking_refuses_a_keyword_that_it_has_no_use_for(cls, small, keyword):
    with pytest.raises(TypeError, match=f"'{keyword}'"):
        cls.mock_tokenizer(small, **{keyword: ["a"]})


@pytest.mark.parametrize("name", ["mistral", "t5"])
def test_sentencepiece_tokens_keep_their_names(cls, name):
    """outlines decodes each token alone, and puts back the space of one that starts with `▁`."""
    source = real.source(name)
    for each in with_loaded(cls.mock_tokenizer(source)):
        names = each.tokenize("Hello big world")
        assert names == source.tokenize("Hello big world")
        read = [" " * n.startswith("▁") + each.convert_tokens_to_string([n]) for n in names]
        assert "".join(read) == " Hello big world"


def test_an_added_sentencepiece_piece_is_as_in_the_source_or_refused(cls):
    source = copy.deepcopy(real.source("mistral"))
    mock = cls.mock_tokenizer(source)
    assert mock.add_tokens(["▁నేను"]) == source.add_tokens(["▁నేను"])
    texts = ["నేను", "a నేను", "▁నేను", "a ▁నేను b"]
    assert mock(texts).input_ids == source(texts).input_ids
    with pytest.raises(ValueError, match="without that space"):
        cls.from_vocab_file(real.MISTRAL).add_tokens(["▁నేను"])


TO_PIECE = normalizers.Replace(" ", "▁")
NORMALIZERS = [
    [],
    [TO_PIECE],
    [normalizers.Prepend("▁"), TO_PIECE],
    [TO_PIECE, normalizers.Strip()],
]
NORMALIZERS += [
    [normalizers.Replace("▁", " ")],
    [normalizers.Strip(), normalizers.Replace("  ", "▁")],
]
SPACY = st.lists(st.sampled_from([*"ab ▁\n", "  ", "<t>"]), max_size=9).map("".join)


@settings(max_examples=120)
@given(
    st.sampled_from(NORMALIZERS),
    st.sampled_from([[], [pre_tokenizers.WhitespaceSplit()], [pre_tokenizers.Punctuation()]]),
    st.builds(
        pre_tokenizers.Metaspace,
        st.just("▁"),
        st.sampled_from(["first", "always", "never"]),
        st.booleans(),
    ),
    st.lists(
        st.builds(
            AddedToken,
            st.sampled_from(["<t>", "a b", "▁a", "▁▁"]),
            lstrip=st.booleans(),
            normalized=st.booleans(),
        ),
        max_size=1,
    ),
    st.booleans(),
    st.lists(SPACY, min_size=10, max_size=10),
)
def test_the_spelling_of_spaces_changes_no_id(
    normalizer, splitter, metaspace, added, in_words, texts
):
    source = mocked(
        ["▁", "▁▁", "a", "b", "▁a", "a▁b", "b a", *BYTE_TOKENS],
        models.BPE,
        {"merges": [], "byte_fallback": True},
        normalizers.Sequence(normalizer),
        pre_tokenizers.Sequence([*splitter, metaspace]),
        decoders.Metaspace(),
    )
    kept, substituted = (
        GreedyTokenizerFast.mock_tokenizer(source, choice, keep_word_boundaries=in_words)
        for choice in (False, True)
    )
    assert kept(texts).input_ids == substituted(texts).input_ids
    kept.add_tokens(added)
    ours = kept(texts, return_offsets_mapping=True)
    for at, row in enumerate(kept.backend_tokenizer.encode_batch(texts)):
        assert (ours.input_ids[at], ours.offset_mapping[at]) == (row.ids, row.offsets)


@pytest.mark.parametrize("name", ["mistral", "t5-file"])
def test_real_sentencepiece_mocks_are_matched_with_real_spaces(name):
    definition = GreedyTokenizerFast.mock_tokenizer(real.source(name)).engine.definition
    assert " the" in with_real_spaces(definition).vocabulary.ids


def test_a_mock_remembers_its_origin(cls, tmp_path):
    cls.mock_tokenizer(real.source("gpt2"), keep_word_boundaries=True).save_pretrained(tmp_path)
    again = cls.mock_tokenizer(cls.from_pretrained(tmp_path))
    options = {"keep_word_boundaries": True}
    assert again.origin == {"kind": "mock", "ids_differ": True, "options": options}
    assert again.train_new_from_iterator(["a b"], 300).origin == {"kind": "trained"}
    assert cls(vocab=["a"]).origin is None
    named = cls.from_other_pretrained(real.GPT2, local_files_only=True).origin
    assert (named["name"], len(named["commit"])) == (real.GPT2, 40)
