"""WordPiece decoding, which joins ready pieces, against the stock decoder."""

from hypothesis import given
from hypothesis import strategies as st
from tokenizers import decoders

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
