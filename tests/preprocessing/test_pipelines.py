"""The compiled text pass, and the stock components behind the slow class, against the backend."""

import random
import time
import timeit
from functools import partial

import pytest
import real
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import BYTE_TOKENS, added_token, randomness
from tokenizers import AddedToken, Regex, normalizers, pre_tokenizers, processors

from greedy_tokenizer import GreedyTokenizer, GreedyTokenizerFast
from greedy_tokenizer.kernel.text_pass import TextPass
from greedy_tokenizer.preprocessing.char_table import APART, CharTable
from greedy_tokenizer.preprocessing.pattern_machine import Machine
from greedy_tokenizer.preprocessing.patterns import GPT2_WORDS, KNOWN_PATTERNS

# Marks of several classes, what joins graphemes, what normalizers delete, and kinds of space.
AWKWARD = (
    "\u0301\u0323\u0345\u05b0\u093c\u094d\u0e48\u3099\U0001d165\U0001d16d\u200d\ufe0f\u0600"
    "\u1100\u1161\u11a8가각か\uff76\uff9eकष\u0958\U0001f1e6\U0001f469\U0001f3fb\u2764\U00020000"
    "\0\1\x1c\x7f\xad\u200b\ufeff\ufffd\r\n\t\x85\xa0\u2003\u3000İßΣﬃ㍿ﷺ½™éÅ,.'_1你▁\U000e0fff"
)
PARTS = [*AWKWARD, *"aeB  " * 6, "\r\n", "'s", "<x>", "<y>", "hi"]
# Tokens of two characters show where words were split, and byte tokens show all the rest.
PAIRS = sorted({a + b for a in PARTS for b in PARTS if len(a + b) == 2})

NORMALIZERS = [
    *(kind() for kind in (normalizers.NFC, normalizers.NFD, normalizers.NFKC, normalizers.NFKD)),
    *(kind() for kind in (normalizers.Nmt, normalizers.StripAccents, normalizers.Lowercase)),
    normalizers.BertNormalizer(),
    normalizers.BertNormalizer(lowercase=False),
    normalizers.Replace(Regex(r"\s+"), " "),
    normalizers.Replace(Regex(" {2,}"), "_"),
    normalizers.Replace(Regex(r"\A +| +\z"), ""),
    normalizers.Replace(Regex(r"\A "), "  "),
    normalizers.Replace("ae", ""),
    normalizers.Replace("  ", "<y>"),
    normalizers.Replace("a", ""),
    normalizers.Replace(" ", "▁"),
    normalizers.Prepend("_"),
    normalizers.Strip(),
    normalizers.Strip(left=False),
    *["t5"] * 3,
]
SPLITTERS = [
    pre_tokenizers.BertPreTokenizer(),
    pre_tokenizers.Whitespace(),
    pre_tokenizers.WhitespaceSplit(),
    pre_tokenizers.Punctuation(),
    pre_tokenizers.Digits(individual_digits=True),
    pre_tokenizers.Digits(individual_digits=False),
    pre_tokenizers.Split(Regex(GPT2_WORDS), "isolated"),
    pre_tokenizers.Split(Regex(r"\p{N}"), "removed", invert=True),
    pre_tokenizers.Split(Regex("hi|e"), "isolated"),
    *(
        pre_tokenizers.Metaspace(space, scheme, splits)
        for space, scheme, splits in [
            ("_", "always", True),
            (" ", "always", True),
            ("_", "first", False),
            (" ", "first", True),
        ]
    ),
]


def sequence_of(normalizer_steps):
    t5 = real.source("t5").backend_tokenizer.normalizer
    return normalizers.Sequence([t5 if step == "t5" else step for step in normalizer_steps])


def with_steps(normalizer_steps, splitters, added=()):
    tokenizer = GreedyTokenizerFast(vocab=[*BYTE_TOKENS, *PAIRS, "<unk>"], unk_token="<unk>")
    backend = tokenizer.backend_tokenizer
    backend.normalizer = sequence_of(normalizer_steps)
    backend.pre_tokenizer = pre_tokenizers.Sequence([*splitters, backend.pre_tokenizer])
    tokenizer.add_tokens(list(added))
    return tokenizer


def assert_as_the_backend(tokenizer, texts):
    expected = tokenizer.backend_tokenizer.encode_batch(texts)
    assert isinstance(tokenizer.engine.encoder.writer, TextPass)
    result = tokenizer(texts, return_offsets_mapping=True)
    found = zip(tokenizer(texts).input_ids, result.input_ids, result.offset_mapping, strict=True)
    for text, row, ours in zip(texts, expected, found, strict=True):
        assert ours == (row.ids, row.ids, row.offsets), ascii(text)
    assert list(map(tokenizer.encode, texts[:20])) == result.input_ids[:20]
    in_python = [tokenizer.engine.python_encoder.encode_one(text, False) for text in texts[:20]]
    assert in_python == tokenizer(texts[:20], add_special_tokens=False).input_ids
    assert "_shared_backend" not in vars(tokenizer.engine)  # so all of this was our own work


@settings(max_examples=200)
@given(
    st.lists(st.sampled_from(NORMALIZERS), max_size=3),
    st.lists(st.sampled_from(SPLITTERS), max_size=2),
    st.tuples(added_token("<x>"), added_token("<y>")),
    randomness,
)
def test_random_pipelines(normalizer_steps, splitters, added, rng):
    tokenizer = with_steps(normalizer_steps, splitters, added)
    texts = ["".join(rng.choices(PARTS, k=rng.choice([0, 1, 2, 6, 30]))) for _ in range(150)]
    assert_as_the_backend(tokenizer, texts)
    slow = GreedyTokenizer.mock_tokenizer(tokenizer)
    assert slow(texts).input_ids == tokenizer(texts).input_ids


@pytest.mark.parametrize("pattern", sorted(KNOWN_PATTERNS), ids=lambda pattern: ascii(pattern[:30]))
def test_each_known_pattern(pattern):
    rng = random.Random(pattern)
    parts = [*PARTS, *"'''/|<!1  \n\nSſLlǅʰ", "'re", "'LL", "123", "<|endoftext|>", "<|start"]
    texts = ["".join(rng.choices(parts, k=rng.choice([1, 3, 9, 40]))) for _ in range(400)]
    tokenizer = with_steps([], [pre_tokenizers.Split(Regex(pattern), "isolated")])
    texts += real.samples(1, 200)
    assert_as_the_backend(tokenizer, texts)
    # Not every two characters are a token, so look at the words themselves too.
    stock = pre_tokenizers.Split(Regex(pattern), "isolated")
    starts = [span[0] for text in texts for _, span in stock.pre_tokenize_str(text)]
    assert tokenizer.engine.encoder.writer.word_starts(texts, False)[0].tolist() == starts


@pytest.mark.parametrize("name", ["t5", "bert", "mbert", "clip", "suffix", "wordlevel"])
def test_real_pipelines_in_many_scripts(name):
    rng, mock = random.Random(0), GreedyTokenizerFast.mock_tokenizer(real.source(name))
    codes = [
        *range(0x1200),
        *range(0x2000, 0x2200),
        *range(0x3000, 0x30FF),
        *range(0xFF00, 0x10000),
    ]
    chars = [*map(chr, [*codes, 0xAC00, 0x1F3FB, 0x1F1E6, 0x1D165]), *" ae\r\n" * 400]
    texts = ["".join(rng.choices(chars, k=5)) for _ in range(5000)]
    long_ones = ["x" * 100, "x" * 101, "é" * 101, "a" + "\u0301" * 999, "각ﷺ" * 500]
    assert_as_the_backend(mock, [*texts, *long_ones, *real.samples()])


@pytest.mark.parametrize("pattern", sorted(KNOWN_PATTERNS)[::5], ids=lambda text: ascii(text[:30]))
def test_long_texts_whose_lanes_guess_wrong(pattern):
    rng, splitter = random.Random(0), pre_tokenizers.Split(Regex(pattern), "isolated")
    parts = [*PARTS, *(char * size for char in "1 \nA你" for size in (7, 300, 1100))]
    texts = ["".join(rng.choices(parts, k=150)) for _ in range(3)]
    assert_as_the_backend(with_steps([], [splitter]), texts)


def test_every_class_of_character_fits_the_machines():
    chars = "".join(map(chr, [*range(0x80, 0x3100), *range(0x4E00, 0x4E10), 0xFFFF, 0x1F600]))
    for pattern in KNOWN_PATTERNS:
        machine = Machine(pattern)
        machine.classes.learn(chars)
        machine.update_tables()  # raises if there are more states than a byte can number
        assert machine.tables.class_count == machine.classes.count


def test_only_the_characters_of_a_text_are_asked_about(monkeypatch):
    """Whole pages of Unicode took a thousand times as long, and so did marks one by one."""
    mock, asked = with_steps([normalizers.BertNormalizer(), normalizers.NFC()], []), []
    mock(["warm", "up"])
    normalized = CharTable.normalized
    monkeypatch.setattr(
        CharTable,
        "normalized",
        lambda table, texts: asked.append(texts) or normalized(table, texts),
    )
    rng, marks = random.Random(0), [*map(chr, range(0x300, 0x370))]
    scattered = "".join(map(chr, range(0x10000, 0x110000, 0x400)))
    texts = [scattered, "".join("a" + "".join(rng.choices(marks, k=4)) for _ in range(1000))]
    assert_as_the_backend(mock, texts)
    assert 1024 < sum(map(len, asked)) < 3000
    assert len(asked) < 10


@pytest.mark.parametrize("step", [normalizers.NFC(), normalizers.BertNormalizer(), "t5"])
def test_many_clusters_and_huge_ones(step):
    rng, marks = random.Random(0), [*AWKWARD[:13], "\1", APART]
    many = "".join(rng.choice("aé") + "".join(rng.choices(marks, k=4)) for _ in range(3000))
    texts = ["\1\1" + many, "e" + "\U0001d165" * 90_000 + many[:99]]
    assert_as_the_backend(with_steps([step], []), texts)


def test_offsets_of_a_token_whose_space_another_has_stripped():
    tokenizer = GreedyTokenizerFast(vocab=[*BYTE_TOKENS, "<s>", "</s>"])
    tokenizer.backend_tokenizer.post_processor = processors.RobertaProcessing(
        ("</s>", 257), ("<s>", 256)
    )
    early = partial(AddedToken, normalized=False)
    tokenizer.add_tokens([early("XY", rstrip=True), early(" X", lstrip=True)])
    for text in "XY X", "a  X":
        expected = tokenizer.backend_tokenizer.encode(text).offsets
        assert tokenizer(text, return_offsets_mapping=True).offset_mapping == expected


def test_what_is_remembered_of_clusters_stays_bounded():
    mock = with_steps([normalizers.NFC()], [])
    text = "".join(chr(0x4E00 + n // 100) + chr(0x300 + n % 100) for n in range(40_000))
    assert mock.encode(text) == mock.backend_tokenizer.encode(text).ids
    assert 0 < mock.engine.encoder.writer._stages[1]._memos[0].entries < 2**15


def test_an_unknown_pipeline_goes_to_the_stock_components(cls):
    steps = [normalizers.Replace(Regex("[a-e]+"), "x")], [pre_tokenizers.UnicodeScripts()]
    backend, texts = with_steps(*steps).backend_tokenizer, real.samples(1, 200)
    tokenizer, expected = cls.mock_tokenizer(with_steps(*steps)), backend.encode_batch(texts)
    assert tokenizer(texts).input_ids == [row.ids for row in expected]
    offsets = tokenizer(texts, return_offsets_mapping=True).offset_mapping
    assert offsets == [row.offsets for row in expected]


@pytest.mark.parametrize("step", [normalizers.Strip(), normalizers.Replace(Regex(r" +\z"), "")])
def test_a_long_run_of_spaces_takes_linear_time(step):
    """Trying the pattern anew from each space would make one run cost 256 times as much."""
    tokenizer = with_steps([step], [])

    def seconds(texts):
        call = partial(tokenizer.encode_arrays, texts)
        assert len(call()[0]) > 2**14
        return min(timeit.repeat(call, timer=time.process_time, number=1, repeat=5))

    assert seconds(["hi" + " " * 2**16 + "hi"]) < 20 * seconds(["hi" + " " * 2**8 + "hi"] * 256)
