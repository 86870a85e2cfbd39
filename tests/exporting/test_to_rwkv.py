import pytest
import real
from exports import export, texts, tiny
from rwkv.rwkv_tokenizer import TRIE_TOKENIZER

from greedy_tokenizer import GreedyTokenizerFast


def test_world_comes_back_with_the_same_entries(tmp_path):
    world = GreedyTokenizerFast.from_vocab_file(real.WORLD, eos_token="\n\n")
    assert export(world, tmp_path / "out", "rwkv") == []
    assert (tmp_path / "out").read_text("utf-8") == real.WORLD.read_text("utf-8")


@pytest.mark.parametrize("name", ["tiny", "gpt2"])
def test_rwkvs_tokenizer_gives_our_ids(name, request, tmp_path):
    tokenizer = tiny() if name == "tiny" else request.getfixturevalue(name)
    export(tokenizer, tmp_path / "out", "rwkv")
    theirs = TRIE_TOKENIZER(tmp_path / "out")
    for text in texts():
        assert theirs.encode(text) == tokenizer.encode(text)
        assert theirs.decode(theirs.encode(text)) == text


def test_the_last_line_that_matches_is_the_longest(gpt2, tmp_path):
    """RWKV-LM's demo scripts take that line, and never compare lengths."""
    assert "convert_hf_to_gguf.py" in export(gpt2, tmp_path / "out", "rwkv")[-1]
    lines = TRIE_TOKENIZER(tmp_path / "out").idx2token  # in the file's order
    line_of = {data: (number, i) for number, (i, data) in enumerate(lines.items())}
    for text in texts():
        rest, ids = text.encode(), []
        while rest:
            ids.append(max(line_of.get(rest[:size], (-1,)) for size in range(1, 129))[1])
            rest = rest[len(lines[ids[-1]]) :]
        assert ids == gpt2.encode(text)


@pytest.mark.parametrize(
    ("words", "by_line"), [(["ab", "abc"], True), (["abc", "ab"], False), (["", "ab"], False)]
)
def test_a_note_says_when_lines_are_not_numbered_as_ids(words, by_line, tmp_path):
    assert (export(tiny(words), tmp_path / "out", "rwkv") == []) == by_line


def test_the_lower_of_two_equal_tokens_still_decodes(tmp_path):
    export(tiny(), tmp_path / "out", "rwkv")
    assert TRIE_TOKENIZER(tmp_path / "out").decode([257, 260, 98]) == "ababa"


def test_added_tokens(tmp_path):
    tokenizer = tiny(["ab", ".<"])
    tokenizer.add_tokens(["~new!"])
    assert export(tokenizer, tmp_path / "safe", "rwkv") == []
    tokenizer.add_tokens(["<turn>"], special_tokens=True)  # `.<` would take its start
    (note,) = export(tokenizer, tmp_path / "noted", "rwkv")
    assert "such as '<turn>' first, so put them in by id" in note
    text = "a~new!b<turn>"
    assert TRIE_TOKENIZER(tmp_path / "noted").encode(text) == tokenizer.encode(text)
    tokenizer.add_tokens(["bcd"])  # `ab` would
    with pytest.raises(ValueError, match="added tokens such as 'bcd', which"):
        export(tokenizer, tmp_path / "refused", "rwkv")


def test_the_longest_token_that_they_load(tmp_path):
    export(tiny(["a" * 900]), tmp_path / "out", "rwkv")
    assert TRIE_TOKENIZER(tmp_path / "out").encode("a" * 900) == [257]
    with pytest.raises(ValueError, match="more than 900 bytes"):
        export(tiny(["a" * 901]), tmp_path / "longer", "rwkv")
