"""Nothing may depend on where a long text is cut."""

import pytest
import real
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import SPECIAL, random_added, random_text, random_vocab, randomness, rows
from test_pipelines import NORMALIZERS, PARTS, SPLITTERS, added_token, sequence_of, with_steps
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers
from transformers import PreTrainedTokenizerFast

from greedy_tokenizer import GreedyTokenizer, GreedyTokenizerFast
from greedy_tokenizer.preprocessing.patterns import KNOWN_PATTERNS

PATTERN_SPLITTERS = [
    pre_tokenizers.Split(Regex(p), "isolated") for p in sorted(KNOWN_PATTERNS)[::2]
]


def answers(tokenizer, texts):
    result = tokenizer(texts, return_offsets_mapping=True)
    found = [result.data, tokenizer(texts).input_ids]
    if tokenizer.is_fast:
        found += [rows(*tokenizer.encode_arrays(texts)), [*map(result.word_ids, range(len(texts)))]]
    for tokenizer.truncation_side in "left", "right":
        found.append(tokenizer(texts, truncation=True, max_length=12).input_ids)
    return found


def assert_cutting_changes_nothing(tokenizer, texts, size=64):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("greedy_tokenizer.encoding.jobs._MIN_JOB", 2**30)
        patch.setattr("greedy_tokenizer.encoding.encoder._MIN_END", 2**30)
        whole = answers(tokenizer, texts)
        patch.setattr("greedy_tokenizer.encoding.jobs._MIN_JOB", size)
        patch.setattr("greedy_tokenizer.encoding.jobs._MAX_JOB", size)
        patch.setattr("greedy_tokenizer.encoding.encoder._MIN_END", 8)
        assert answers(tokenizer, texts) == whole


@settings(max_examples=30)
@given(randomness, st.booleans(), st.sampled_from([GreedyTokenizer, GreedyTokenizerFast]))
def test_random_vocabularies(rng, add_prefix_space, cls):
    vocab, spelling = random_vocab(rng)
    flags = {"add_bos_token": True, "add_eos_token": True, "add_prefix_space": add_prefix_space}
    tokenizer = cls(vocab=vocab, spelling=spelling, **flags, **SPECIAL)
    tokenizer.add_tokens(random_added(rng)[:1])
    extras = [" " * 90, "<s>", "XY", *"abc" * 300]
    texts = [random_text(rng, size, extras) for size in (9, 3000, 0, 30, 3000)]
    assert_cutting_changes_nothing(tokenizer, texts)


@settings(max_examples=50)
@given(
    st.lists(st.sampled_from(NORMALIZERS), max_size=2),
    st.lists(st.sampled_from(SPLITTERS), max_size=2),
    added_token("<x>"),
    randomness,
)
def test_random_pipelines(normalizer_steps, splitters, added, rng):
    parts = [*PARTS, *["word ", "e, "] * 60, "\1" * 70, " " * 71, "a" * 70, "1" * 70, "<", "x>"]
    tokenizer = with_steps(normalizer_steps, splitters, [added])
    assert_cutting_changes_nothing(tokenizer, ["".join(rng.choices(parts, k=400))])


def few_tokens_for_words(kind, rng):
    """So few that most letters never stand side by side in one, and many words are unknown."""
    chars = [char for char in "abez1,'_你 ▁i" if rng.random() < 0.8]
    stems = [*chars, *("".join(rng.choices("abez_", k=rng.choice([2, 3]))) for _ in range(6))]
    marked = {"prefix": "##{}", "suffix": "{}</w>"}.get(kind, "{}")
    tokens = ["<unk>", *stems, *(marked.format(stem) for stem in stems if rng.random() < 0.8)]
    vocab = {token: number for number, token in enumerate(dict.fromkeys(tokens))}
    if kind == "prefix":
        return models.WordPiece(vocab, unk_token="<unk>", max_input_chars_per_word=5)
    if kind == "whole":
        return models.WordLevel(vocab, unk_token="<unk>")
    suffix = {"end_of_word_suffix": "</w>"} if kind == "suffix" else {}
    return models.BPE(vocab, [], unk_token="<unk>", **suffix)


@settings(max_examples=150)
@given(
    st.sampled_from(["prefix", "prefix", "suffix", "whole", "none"]),
    st.lists(st.sampled_from(NORMALIZERS), max_size=3),
    st.lists(st.sampled_from([*SPLITTERS, *PATTERN_SPLITTERS]), max_size=2),
    added_token("<x>"),
    st.booleans(),
    randomness,
)
def test_jobs_of_a_few_characters(kind, normalizer_steps, splitters, added, in_words, rng):
    backend = Tokenizer(few_tokens_for_words(kind, rng))
    backend.normalizer = sequence_of(normalizer_steps)
    backend.pre_tokenizer = pre_tokenizers.Sequence(splitters)
    source = PreTrainedTokenizerFast(tokenizer_object=backend, unk_token="<unk>")
    mock = GreedyTokenizerFast.mock_tokenizer(source, keep_word_boundaries=in_words)
    mock.add_tokens([added])
    # Normalizers delete some of what looks like a space, and then the word goes on.
    parts = [*PARTS, *"abez" * 30, *" ,\x0b\x0c\x1c\x85😀" * 8, " " * 40, "\1" * 40, "1" * 40]
    texts = [rng.choice(["", "\1"]) + "".join(rng.choices(parts, k=120)) for _ in range(2)]
    assert_cutting_changes_nothing(mock, texts, rng.choice([2, 5]))


def test_a_word_goes_on_after_a_deleted_space(cls):
    source, text = real.source("bert"), "iraq\x0cz😀 " * 30_000
    ours, expected = cls.mock_tokenizer(source)(text), source(text)
    assert ours.input_ids == expected.input_ids
    if cls is GreedyTokenizerFast:
        assert ours.word_ids() == expected.word_ids()


@pytest.mark.parametrize("name", ["mistral", "t5", "bert", "clip", "gpt2"])
def test_real_mocks(name):
    mock = GreedyTokenizerFast.mock_tokenizer(real.source(name), keep_word_boundaries=True)
    text = " ".join(real.samples(2))
    assert len(list(mock.engine.encoder.safe_cuts.slices(text, 200))) > 30
    assert_cutting_changes_nothing(mock, [text], 200)


@pytest.mark.parametrize("before", [70_000, 70_001, 69_950])
def test_a_replacement_that_overlaps_itself(cls, before, monkeypatch):
    monkeypatch.setenv("TOKENIZERS_PARALLELISM", "false")
    fast = GreedyTokenizerFast(vocab=["a", "-", "—"])
    fast.backend_tokenizer.normalizer = normalizers.Replace("--", "—")
    ids = cls.mock_tokenizer(fast).encode("a" * before + "-" * 120 + "a" * 70_000)
    assert ids == [0] * before + [2] * 60 + [0] * 70_000


def test_a_text_without_a_safe_cut(cls):
    tokenizer = cls(vocab=["a", "aa"], add_bos_token=True, add_eos_token=True, **SPECIAL)
    text = "a" * 3001
    assert tokenizer.encode(text)[1:-1] == [1] * 1500 + [0]
    assert_cutting_changes_nothing(tokenizer, [text])
    assert_cutting_changes_nothing(tokenizer, [text, ""])
