"""Our normalizers and word splitters, on whole batches, against the stock components."""

import copy
import random
import unicodedata

import pytest
import real
from tokenizers import AddedToken, Regex, normalizers, pre_tokenizers

from greedy_tokenizer import GreedyTokenizerFast
from greedy_tokenizer.spec.components import split, stock_component
from greedy_tokenizer.text.pieces import WORD_START
from greedy_tokenizer.text.text_steps import Head
from greedy_tokenizer.text.word_splitting import PatternSplitter

BYTES = [f"<0x{byte:02X}>" for byte in range(256)]
# Marks of several classes, what joins graphemes, what normalizers delete, and kinds of space.
AWKWARD = (
    "\u0301\u0323\u0345\u05b0\u093c\u094d\u0e48\u3099\U0001d165\U0001d16d\u200d\ufe0f\u0600"
    "\u1100\u1161\u11a8가각か\uff76\uff9eकष\U0001f1e6\U0001f469\U0001f3fb\u2764\U00020000"
    "\0\1\x1c\x7f\xad\u200b\ufeff\ufffd\r\n\t\x85\xa0\u2003\u3000İßΣﬃ㍿éÅ,.'_1你▁"
)
PARTS = [*AWKWARD, *"aeB  " * 6, "\r\n", "'s", "<x>", "<y>", "hi"]


def random_normalizers(rng):
    choices = [
        *(kind() for kind in (normalizers.NFC, normalizers.NFD, normalizers.NFKC)),
        *(kind() for kind in (normalizers.NFKD, normalizers.Nmt, normalizers.StripAccents)),
        normalizers.Lowercase(),
        normalizers.BertNormalizer(),
        normalizers.BertNormalizer(lowercase=False),
        normalizers.Replace(Regex(r"\s+"), " "),
        normalizers.Replace(Regex(" {2,}"), "_"),
        normalizers.Replace("ae", ""),
        normalizers.Prepend("_"),
        real.source("t5").backend_tokenizer.normalizer,
    ]
    return rng.sample(choices, rng.randint(0, 2))


def random_splitters(rng):
    choices = [
        pre_tokenizers.BertPreTokenizer(),
        pre_tokenizers.Whitespace(),
        pre_tokenizers.WhitespaceSplit(),
        pre_tokenizers.Digits(individual_digits=True),
        pre_tokenizers.Split(Regex(r" ?\p{L}+|\s+(?!\S)|\s+"), "isolated"),
        pre_tokenizers.Split(Regex(r"\p{L}+|\p{N}"), "removed", invert=True),
        pre_tokenizers.Metaspace("_", "always", split=rng.random() < 0.5),
    ]
    return rng.sample(choices, rng.randint(0, 2))


def random_tokenizer(rng, normalizer_steps):
    # Tokens of two characters show where words were split, and byte tokens show all the rest.
    pairs = sorted({a + b for a in PARTS for b in PARTS if len(a + b) == 2})
    tokenizer = GreedyTokenizerFast(vocab=[*BYTES, *pairs, "<unk>"], unk_token="<unk>")
    backend = tokenizer.backend_tokenizer
    backend.normalizer = normalizers.Sequence(normalizer_steps)
    backend.pre_tokenizer = pre_tokenizers.Sequence([*random_splitters(rng), backend.pre_tokenizer])
    for content in "<x>", "<y>":
        flags = ("lstrip", "rstrip", "single_word", "normalized")
        tokenizer.add_tokens([AddedToken(content, **{flag: rng.random() < 0.4 for flag in flags})])
    return tokenizer


def random_texts(rng):
    return ["".join(rng.choices(PARTS, k=rng.choice([0, 1, 2, 6, 30]))) for _ in range(150)]


@pytest.mark.parametrize("seed", range(120))
def test_random_pipelines_give_the_ids_of_the_stock_components(seed):
    rng = random.Random(seed)
    tokenizer, texts = random_tokenizer(rng, random_normalizers(rng)), random_texts(rng)
    expected = [row.ids for row in tokenizer.backend_tokenizer.encode_batch(texts)]

    assert tokenizer.engine.encoder is not None
    assert tokenizer(texts).input_ids == expected
    assert list(map(tokenizer.encode, texts[:20])) == expected[:20]


@pytest.mark.parametrize("seed", range(80))
def test_random_pipelines_give_the_offsets_of_the_stock_components(seed):
    rng = random.Random(seed)
    tokenizer = random_tokenizer(rng, rng.choice([[], [normalizers.NFC()], [normalizers.NFKC()]]))
    backend = tokenizer.backend_tokenizer
    # One text a call, as a normalizer that changes any text sends its whole call to the backend.
    for text in random_texts(rng):
        assert (
            tokenizer(text, return_offsets_mapping=True).offset_mapping
            == backend.encode(text).offsets
        )


def test_offsets_inside_words_and_of_normal_text_stay_off_the_backend(monkeypatch):
    source = copy.deepcopy(real.source("smollm2"))
    source.backend_tokenizer.normalizer = normalizers.NFC()
    mock = GreedyTokenizerFast.mock_tokenizer(source, keep_word_boundaries=True)
    texts = [unicodedata.normalize("NFC", text) for text in real.samples()]
    expected = [row.offsets for row in mock.backend_tokenizer.encode_batch(texts)]
    monkeypatch.setattr("greedy_tokenizer.classes.encoding_methods.call_stock", None)
    assert mock(texts, return_offsets_mapping=True).offset_mapping == expected


@pytest.mark.parametrize("seed", range(60))
def test_random_word_patterns_split_as_the_stock_ones_do(seed):
    rng = random.Random(seed)
    atoms = [
        r"\p{L}",
        r"\p{Lu}",
        r"[^\s\p{L}]",
        r"[|(]",
        r"\s",
        " ",
        "a",
        "(?:a|e)",
        "(?:a(?:e|B))",
    ]

    def branch():
        repeats = [rng.choice(atoms) + rng.choice(["", "?", "*", "+", "+?"]) for _ in range(3)]
        return "".join([*repeats[: rng.randint(0, 3)], rng.choice(atoms), rng.choice(["", "+"])])

    step = split("|".join(branch() for _ in range(3)))
    ours, stock = PatternSplitter(step), stock_component("pre_tokenizer", [step])
    for text in ("".join(rng.choices("aeB  |(1é", k=12)) for _ in range(50)):
        words = ours(text, Head.NOTHING).split(WORD_START)[1:]
        assert words == [word for word, _ in stock.pre_tokenize_str(text)], step


def test_what_is_remembered_of_words_stays_bounded(monkeypatch):
    monkeypatch.setattr("greedy_tokenizer.text.pieces._MAX_KNOWN", 50)
    mock = GreedyTokenizerFast.mock_tokenizer(real.source("clip"))
    texts = [*real.samples(), "x" * 500]
    assert mock(texts).input_ids == [row.ids for row in mock.backend_tokenizer.encode_batch(texts)]
    known = mock.engine.encoder.writer._pre_tokenizer[-1]._known
    assert 0 < len(known) <= 50
    assert "x" * 500 not in known
