import json

import pytest
import real
from exports import edited, export, in_node, texts, tiny
from tokenizers import AddedToken, Regex, Tokenizer, normalizers, pre_tokenizers

from greedy_tokenizer import GreedyTokenizerFast


def mock(name, **options):
    return lambda: GreedyTokenizerFast.mock_tokenizer(real.source(name), **options)


def small_roberta(**options):
    """JavaScript takes seconds to compile the pattern of a whole vocabulary."""

    def thinned(token_id, token, special):
        return token if special or len(token) == 1 or token_id < 2000 else ""

    return mock("roberta", proc_token=thinned, **options)()


def with_steps(**components):
    """Its tokens span what the steps part or change, so that a wrong step shows in the ids."""
    pairs = {text[at : at + 2] for text in texts() for at in range(len(text))}
    pairs.add("\ufeff")  # JavaScript would not decode it from single bytes
    steps = {name: [json.loads(step.__getstate__())] for name, step in components.items()}
    return lambda: edited(tiny(sorted(pairs)), **steps)


def with_added(make, *tokens):
    def made():
        tokenizer = make()
        flagged = AddedToken("<m>", lstrip=True, rstrip=True, normalized=False)
        tokenizer.add_tokens([*tokens] or ["señor", "č", "你 好", "xyz<m", flagged])
        return tokenizer

    return made


FAITHFUL = {
    "world": lambda: GreedyTokenizerFast.from_vocab_file(real.WORLD, eos_token="\n\n"),
    "byte-level with added tokens": with_added(small_roberta),
    "byte-level in words": lambda: small_roberta(keep_word_boundaries=True, add_prefix_space=True),
    "mistral": with_added(mock("mistral"), "COVID", "\r\r", "two words", "▁నేను"),
    "mistral with real spaces": with_added(mock("mistral", substitute_space=True), "COVID"),
    "mistral without a prefix": lambda: GreedyTokenizerFast.from_vocab_file(
        real.MISTRAL, add_prefix_space=False
    ),
    "bert": mock("bert"),
    "whole words": mock("wordlevel"),
    "holes and duplicates": with_added(lambda: tiny(bos_token="<s>", add_bos_token=True)),
    "retired": lambda: edited(tiny(), retired=frozenset([258, 261])),
    "unknown text": lambda: GreedyTokenizerFast(vocab=["a", "b", "ab", " "], unk_token="<?>"),
    "dropped text": lambda: edited(GreedyTokenizerFast(vocab=[*"aeio ", "ab"]), drops_unknown=True),
    "lowercase": with_steps(normalizer=normalizers.Lowercase()),
    "strip": with_steps(normalizer=normalizers.Strip()),
    "replace": with_steps(normalizer=normalizers.Replace(Regex(r"\s{2,}"), " ")),
    "nfkc": with_steps(normalizer=normalizers.NFKC()),
    "whitespace": with_steps(pre_tokenizer=pre_tokenizers.Whitespace()),
    "digits": with_steps(pre_tokenizer=pre_tokenizers.Digits(individual_digits=True)),
    "punctuation": with_steps(pre_tokenizer=pre_tokenizers.Punctuation("contiguous")),
    "metaspace": with_steps(pre_tokenizer=pre_tokenizers.Metaspace(" ")),
    "removed": with_steps(pre_tokenizer=pre_tokenizers.Split(".", "removed")),
}
REFUSED = {
    "Precompiled step of its normalizer": mock("t5"),
    r"word marks \(</w>\)": mock("suffix"),
    "missing bytes.*no unk_token": lambda: GreedyTokenizerFast(vocab=["a"]),
    "single_word on 'w'": lambda: tiny(mask_token=AddedToken("w", single_word=True)),
    "first word alone": lambda: GreedyTokenizerFast.from_vocab_file(real.MISTRAL),
    "split_special_tokens": lambda: tiny(split_special_tokens=True),
    "Replace step": with_steps(normalizer=normalizers.Replace("a", "$&")),
    "Split step": with_steps(pre_tokenizer=pre_tokenizers.Split(".", "merged_with_next")),
}


@pytest.mark.environments
@pytest.mark.parametrize("name", FAITHFUL)
def test_it_gives_our_ids_and_text(name, tmp_path):
    tokenizer = FAITHFUL[name]()
    export(tokenizer, tmp_path, "transformers.js")
    added = [f"a {token} b.{token}{token}\r" for token in tokenizer.get_added_vocab()]
    rows = [*((text, None) for text in [*texts(), *added, " axyz<m> "]), ("one", "and two")]
    stock = Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    for row, (ids, text) in zip(rows, in_node(tmp_path, rows), strict=True):
        assert ids == tokenizer.encode(*row) == stock.encode(*row).ids, row
        assert text == tokenizer.decode(ids)


@pytest.mark.parametrize("part", REFUSED)
def test_a_refusal_names_the_part_and_leaves_nothing(part, tmp_path):
    with pytest.raises(ValueError, match=part):
        export(REFUSED[part](), tmp_path / "out", "transformers.js")
    assert list(tmp_path.iterdir()) == []


def test_the_config_has_the_roles_and_chat_templates(tmp_path):
    export(tiny(chat_template={"default": "{{ 1 }}"}), tmp_path, "transformers.js")
    config = json.loads((tmp_path / "tokenizer_config.json").read_text("utf-8"))
    assert config["eos_token"] == "<end>"
    assert config["chat_template"] == [{"name": "default", "template": "{{ 1 }}"}]
    assert config["clean_up_tokenization_spaces"] is False  # its default is true
