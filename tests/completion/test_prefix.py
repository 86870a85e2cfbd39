"""`encode_prefix` is never wrong, and for a plain vocabulary it holds back no more than it must."""

import random
from itertools import takewhile

import pytest
import real
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import (
    BYTE_TOKENS,
    SPECIAL,
    added_token,
    matchable,
    random_text,
    random_vocab,
    randomness,
)
from tokenizers import AddedToken, Regex, normalizers, pre_tokenizers

from greedy_tokenizer import GreedyTokenizer, GreedyTokenizerFast
from greedy_tokenizer.preprocessing.patterns import KNOWN_PATTERNS

# What composes, reorders, joins a grapheme or is deleted, and what word patterns look ahead for.
PARTS = [
    *"\u0301\u0323\U0001d165\U0001d16d\u200d\u0600\u1100\u1161\u11a8ㄱㅏㄳ가\uff76\uff9e🇦\1ﬃ",
    *"aaeeAl1 \n" * 2,
    *"  \r\t'.好▁_<>|x",
    *("<x>", "<y>", "<x", "y>", "'l", "hi", "<|endoftext", "|>"),
]
CHARS = sorted({*"".join(PARTS), *"éạſfi각ガ"})
NORMALIZERS = [
    *(kind() for kind in (normalizers.NFC, normalizers.NFD, normalizers.NFKC, normalizers.NFKD)),
    *(kind() for kind in (normalizers.StripAccents, normalizers.Lowercase, normalizers.Strip)),
    normalizers.BertNormalizer(),
    normalizers.Prepend("▁"),
    *(normalizers.Replace(Regex(old), "_") for old in (r"\s+", " {2,}", r" +\z", "a+e")),
    *(normalizers.Replace(*pair) for pair in [("aea", ""), ("  ", "<y>"), ("a", ""), (" ", "▁")]),
    "t5",
]
SPLITTERS = [
    pre_tokenizers.BertPreTokenizer(),
    pre_tokenizers.WhitespaceSplit(),
    pre_tokenizers.Digits(),
    pre_tokenizers.UnicodeScripts(),
    pre_tokenizers.Split(Regex("▁ae|aea|hi"), "isolated"),
    pre_tokenizers.Metaspace("▁", "always", True),
    pre_tokenizers.Metaspace("▁", "first", False),
    pre_tokenizers.Metaspace(" ", "always", False),
]
PATTERNS = [pre_tokenizers.Split(Regex(pattern), "isolated") for pattern in sorted(KNOWN_PATTERNS)]


def with_steps(normalizer_steps, splitters, added=(), first_chars=CHARS):
    """Tokens of two characters show where words are split, but keep `first_chars` open anyway."""
    words = [a + b for a in first_chars for b in CHARS] + ["   ", "'ll"]
    tokenizer = GreedyTokenizerFast(vocab=[*BYTE_TOKENS, *words])
    backend, t5 = tokenizer.backend_tokenizer, real.source("t5").backend_tokenizer.normalizer
    backend.normalizer = normalizers.Sequence([t5 if s == "t5" else s for s in normalizer_steps])
    backend.pre_tokenizer = pre_tokenizers.Sequence([*splitters, backend.pre_tokenizer])
    tokenizer.add_tokens(list(added))
    return tokenizer


def assert_never_wrong(tokenizer, texts, continuations):
    for text in texts:
        ids, rest = tokenizer.encode_prefix(text)
        assert text.encode().endswith(rest), ascii(text)
        rows = tokenizer([text + more for more in continuations]).input_ids
        for more, row in zip(continuations, rows, strict=True):
            assert row[: len(ids)] == ids, ascii((text, more))


def random_texts(rng, count, longest, parts=PARTS):
    return ["".join(rng.choices(parts, k=rng.randint(0, longest))) for _ in range(count)]


@settings(max_examples=50)
@given(
    st.lists(st.sampled_from(NORMALIZERS), max_size=3),
    st.lists(st.sampled_from(SPLITTERS) | st.sampled_from(PATTERNS), max_size=2),
    st.tuples(*map(added_token, ["<x>", "<y>", "<x>e"])),
    st.booleans(),
    randomness,
)
def test_random_pipelines(normalizer_steps, splitters, added, is_slow, rng):
    tokenizer = with_steps(normalizer_steps, splitters, added, rng.sample(CHARS, len(CHARS) // 3))
    if is_slow:
        tokenizer = GreedyTokenizer.mock_tokenizer(tokenizer)
    assert_never_wrong(tokenizer, random_texts(rng, 20, 6), [*{*PARTS}, *random_texts(rng, 9, 3)])


def test_each_known_pattern():
    texts = ["a\n  ", "a  ", "we'l", "we'", "好AB", "a11", "a\1\1", "<|endoftext|", "a.\n", "\n"]
    for pattern in PATTERNS:
        assert_never_wrong(with_steps([], [pattern]), texts, ["", "l", "ll", " ", "\n", ">", "1"])


@pytest.mark.parametrize(
    ("cls", "name", "options"),
    [
        (GreedyTokenizerFast, "smollm2", {"keep_word_boundaries": True}),
        (GreedyTokenizerFast, "roberta", {}),  # its <mask> takes the spaces before it
        (GreedyTokenizerFast, "mistral", {"substitute_space": True}),
        *((GreedyTokenizerFast, name, {}) for name in ("mistral", "t5", "bert", "clip")),
        *((GreedyTokenizer, name, {}) for name in ("mistral", "suffix", "wordlevel")),
    ],
)
def test_real_families(cls, name, options):
    tokenizer, rng = cls.mock_tokenizer(real.source(name), **options), random.Random(0)
    marker = tokenizer.mask_token or tokenizer.eos_token or "<unk>"
    parts = [*PARTS, marker, marker[:3], marker[3:], "the", "Fran", "ce", "x" * 99]
    continuations = ["", marker, marker[3:], "ce", *random_texts(rng, 15, 2, parts)]
    assert_never_wrong(tokenizer, random_texts(rng, 60, 6, parts), continuations)
    for sample in real.samples(2, 200):
        cut = rng.randrange(100, 190)
        assert_never_wrong(tokenizer, [sample[:cut]], [sample[cut:], *continuations])
    prose = real.text("prose")
    assert max(len(tokenizer.encode_prefix(prose[:cut])[1]) for cut in range(300, 340)) < 30


def assert_holds_back_the_least(tokenizer, text, tokens):
    """Against every continuation that completes a token: no other could change an id."""
    data = text.encode()
    ends = tuple(data[start:] for start in range(max(len(data) - 130, 0), len(data)))
    longer = [token for token in tokens if token.startswith(ends)]
    endings = {token[len(end) :] for token in longer for end in ends if token.startswith(end)}
    texts = [text]
    for ending in sorted(endings):
        wholes = (ending + tail * count for count in range(4) for tail in (b"\x80", b"\xbf"))
        texts += [text + w.decode() for w in wholes if w.decode(errors="ignore").encode() == w]
    ids, rest = tokenizer.encode_prefix(text, add_special_tokens=False)
    columns = zip(*tokenizer(texts, add_special_tokens=False).input_ids, strict=False)
    shared = takewhile(lambda column: len(set(column)) == 1, columns)
    assert ids == [column[0] for column in shared], ascii(text)
    return ids, rest


@settings(max_examples=60)
@given(randomness, st.sampled_from([GreedyTokenizer, GreedyTokenizerFast]))
def test_random_vocabularies_hold_back_the_least(rng, cls):
    vocab, spelling = random_vocab(rng)
    vocab = [token for token in vocab if token not in SPECIAL.values()]
    tokenizer = cls(vocab=vocab, spelling=spelling, unk_token="[UNK]")
    for text in (random_text(rng, 8) for _ in range(20)):
        assert_holds_back_the_least(tokenizer, text, matchable(vocab, spelling))


@pytest.mark.parametrize("name", ["world", "gpt2", "▁", " "])
def test_real_vocabularies_hold_back_the_least(name, gpt2):
    if name == "world":
        tokenizer = GreedyTokenizerFast.from_vocab_file(real.WORLD)
    elif name == "gpt2":
        tokenizer = gpt2
    else:
        mistral = real.source("mistral")
        tokenizer = GreedyTokenizerFast.mock_tokenizer(mistral, substitute_space=name == " ")
    pieces = [p.replace("▁".encode(), b" ") for p in tokenizer.engine.definition.token_bytes]
    for text in real.samples(1, 60):
        ids, rest = assert_holds_back_the_least(tokenizer, text := text.strip(), pieces)
        prefix = b" " * tokenizer.add_prefix_space
        assert b"".join(pieces[i] for i in ids) + rest == prefix + text.encode()


def test_special_tokens_open_a_text_but_do_not_close_it(cls):
    tokenizer = cls(vocab=["a", "b", "ab"], add_bos_token=True, add_eos_token=True, **SPECIAL)
    bos, eos = tokenizer.bos_token_id, tokenizer.eos_token_id
    assert tokenizer.encode_prefix("ba") == ([bos, 1], b"a")
    assert tokenizer.encode_prefix("") == ([bos], b"")
    assert tokenizer.encode_prefix("a</s>", add_special_tokens=False) == ([0, eos], b"")
    assert tokenizer.encode_prefix("b</s", add_special_tokens=False) == ([1], b"</s")


def test_a_normalizer_keeps_earlier_turns_and_gives_the_rest_as_it_was_written():
    tokenizer = with_steps([normalizers.NFKC()], [], [AddedToken("<x>", special=True)])
    assert tokenizer.encode_prefix("hi<x>") == (tokenizer.encode("hi<x>"), b"")
    assert tokenizer.encode_prefix("<x>ﬃ") == (tokenizer.encode("<x>"), "ﬃ".encode())


def test_bad_input(small):
    with pytest.raises(TypeError, match="must be a string, not list"):
        small.encode_prefix(["a"])
    with pytest.raises(ValueError, match="surrogate"):
        small.encode_prefix("a\ud800")
