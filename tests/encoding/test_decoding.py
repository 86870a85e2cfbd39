"""The quick ways to decode, against the plain ones."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import SPECIAL, bytes_of, random_vocab, randomness
from tokenizers import decoders

from greedy_tokenizer import GreedyTokenizerFast
from greedy_tokenizer.definition.definition import Added, Definition
from greedy_tokenizer.definition.vocabulary import Vocabulary, WordRule
from greedy_tokenizer.encoding.decoding import Decoder

PARTS = ["##", "#", "a", "é", ".", "?", "'", "s", "n't", "do not", " ", ""]
TOKENS = st.lists(st.sampled_from(PARTS), max_size=3).map("".join)


@given(
    st.lists(TOKENS, max_size=8),
    st.lists(st.integers(0, 10), max_size=8),
    st.sampled_from(["##", ""]),
    st.booleans(),
    st.booleans(),
)
def test_word_pieces_decode_as_by_tokenizers(words, ids, prefix, cleanup, skip):
    tokens = ("[PAD]", *words)
    definition = Definition(
        Vocabulary(tokens, "text", WordRule("prefix", prefix)),
        {0: Added("[PAD]")},
        decoder=[{"type": "WordPiece", "prefix": prefix, "cleanup": cleanup}],
    )
    kept = [tokens[i] for i in ids if i < len(tokens) and tokens[i] and (i or not skip)]
    assert Decoder(definition).decode(ids, skip) == decoders.WordPiece(prefix, cleanup).decode(kept)


@given(randomness, st.booleans(), st.booleans())
def test_the_kernel_joins_the_tokens_bytes(rng, skip, has_prefix):
    vocab, spelling = random_vocab(rng)
    vocab += ["a" * rng.choice([16, 17, 999])]
    tokenizer = GreedyTokenizerFast(
        vocab=vocab, spelling=spelling, add_prefix_space=has_prefix, **SPECIAL
    )
    names = [*tokenizer.convert_ids_to_tokens(range(len(tokenizer))), "", ""]
    pieces = [b"" if skip and n in SPECIAL.values() else bytes_of(n, spelling) for n in names]
    width = rng.choice([0, 25, 200])
    rows = [rng.choices(range(len(names)), k=width) for _ in range(3)] + [[len(vocab) - 1] * width]
    strips = has_prefix and not tokenizer.engine.definition.vocabulary.needs_byte_backend
    joined = (b"".join(pieces[i] for i in row).decode(errors="replace") for row in rows)
    expected = [text.removeprefix(" " * strips) for text in joined]
    assert tokenizer.engine.gathered(rows, skip) == expected
    for kind in np.uint16, np.int32, np.uint32, np.int64:
        matrix = np.array(rows, kind)
        assert tokenizer.batch_decode(np.asfortranarray(matrix), skip) == expected
        assert [tokenizer.decode(row, skip) for row in (*matrix, *rows)] == expected * 2


@pytest.mark.parametrize(
    ("bad", "error"), [(-100, ValueError), (1.0, TypeError), (None, TypeError), ("a", TypeError)]
)
def test_one_bad_id_among_many(small, bad, error):
    ids = [260] * 99 + [bad]
    for decode, given_ids in (
        (small.decode, ids),
        (small.batch_decode, [[260], ids]),
        (small.decode, np.array(ids)),
    ):
        with pytest.raises(error, match="token id"):
            decode(given_ids)
    assert small.batch_decode([[260] * 99 + [2**70], (260,)]) == ["hello" * 99, "hello"]


def test_a_subclass_decodes_batches_its_own_way(cls):
    loud = type("Loud", (cls,), {"decode": lambda *args: cls.decode(*args).upper()})
    assert loud(vocab=["a"]).batch_decode([[0] * 99]) == ["A" * 99]
