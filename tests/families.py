"""A small tokenizer of each family, and texts that are hard for them."""

import tempfile
from functools import cache

from hypothesis import strategies as st
from reference import BYTE_TOKENS, LETTERS, byte_level
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers
from transformers import PreTrainedTokenizerFast

# Text that byte-level spelling uses for other bytes, and the text that it stands for.
PARTS = [*"abA! \n\ré你čĊĠ", "Ã©", "Äį", "ab", "\n\n", " a"]
WORDS = [*"ab!é", "ab", "ab!", "aba", "!!", "bé"]
SPACED = [*WORDS, " ", " a", " ab", "\n\n", " \n\n", "a b", "č"]
TEXTS = st.lists(st.sampled_from(PARTS), max_size=8).map("".join)
TOKENS = st.lists(st.sampled_from(PARTS), min_size=1, max_size=2).map("".join)


def mocked(tokens, model, options, normalizer, pre_tokenizer, decoder):
    vocab = {token: i for i, token in enumerate(dict.fromkeys(["<unk>", *tokens]))}
    backend = Tokenizer(model(vocab, unk_token="<unk>", **options))
    backend.normalizer, backend.pre_tokenizer, backend.decoder = normalizer, pre_tokenizer, decoder
    return PreTrainedTokenizerFast(tokenizer_object=backend, unk_token="<unk>")


@cache
def family(cls, name):
    in_bytes = [*LETTERS.values(), *(byte_level(word.encode()) for word in SPACED)]
    plain = {
        "byte-level": list(dict.fromkeys(in_bytes)),
        "text": BYTE_TOKENS + SPACED,
        "some bytes": [*BYTE_TOKENS[:0xE0], "你", *SPACED],
    }
    if name in plain:
        return cls(vocab=plain[name])
    chars, bpe = sorted(set("".join(PARTS)) - set(" \n\r")), {"merges": []}
    pieces = [*BYTE_TOKENS, *(word.replace(" ", "▁") for word in SPACED)]
    falls_back = bpe | {"byte_fallback": True}
    steps = decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()
    joins = decoders.Sequence([*steps, decoders.Strip(" ", 1)])
    prepends = normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])
    first, always = (pre_tokenizers.Metaspace("▁", scheme, False) for scheme in ("first", "always"))
    in_words = pre_tokenizers.BertPreTokenizer()
    to_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False)
    sources = {
        "prefix first": (pieces, models.BPE, falls_back, None, first, joins),
        "prefix in normalizer": (pieces, models.BPE, falls_back, prepends, None, joins),
        "prefix always": (pieces, models.BPE, falls_back, None, always, joins),
        "byte-level in words": (
            in_bytes,
            models.BPE,
            bpe,
            normalizers.NFC(),
            to_bytes,
            decoders.ByteLevel(),
        ),
        "WordPiece": (
            [*WORDS, *chars, *("##" + c for c in chars)],
            models.WordPiece,
            {},
            None,
            in_words,
            decoders.WordPiece(),
        ),
        "suffix": (
            [w + end for w in WORDS + chars for end in ("", "</w>")],
            models.BPE,
            bpe | {"end_of_word_suffix": "</w>"},
            None,
            in_words,
            decoders.BPEDecoder(),
        ),
        "WordLevel": (WORDS + chars, models.WordLevel, {}, None, in_words, None),
    }
    return cls.mock_tokenizer(mocked(*sources[name]), keep_word_boundaries="words" in name)


EXACT = [
    "byte-level",
    "text",
    "some bytes",
    "byte-level in words",
    "prefix first",
    "prefix in normalizer",
]
# Whatever follows an added token starts a new word here, as in the source.
WORDWISE = ["prefix always", "WordPiece", "suffix"]


def with_loaded(tokenizer):
    """The tokenizer, and what its folder gives in our class and in the stock one."""
    with tempfile.TemporaryDirectory() as folder:
        tokenizer.save_pretrained(folder)
        stock = PreTrainedTokenizerFast.from_pretrained(folder)
        return tokenizer, type(tokenizer).from_pretrained(folder), stock
