"""What neither llama.cpp nor RWKV's tokenizers can do."""

import pytest
import real
from exports import edited, export, tiny
from tokenizers import AddedToken

from greedy_tokenizer import GreedyTokenizerFast
from greedy_tokenizer.definition.components import STRIP_FIRST_SPACE, split

REFUSED = {
    r"normalizer \(NFC\)": lambda: edited(tiny(), normalizer=[{"type": "NFC"}]),
    r"word boundaries \(Split\)": lambda: edited(tiny(), pre_tokenizer=[split(r"\w+")]),
    r"decoder \(.*Strip\)": lambda: edited(
        tiny(), decoder=[*tiny().engine.definition.decoder, STRIP_FIRST_SPACE]
    ),
    "prefix space.*--no-add-prefix-space": lambda: tiny(add_prefix_space=True),
    r"missing bytes.*x00.* 239 more": lambda: GreedyTokenizerFast(vocab=["a"], unk_token="?!"),
    "'<end>' that its template adds.*--no-bos-eos": lambda: tiny(add_eos_token=True),
    "lstrip.* on '<m>'": lambda: tiny(mask_token=AddedToken("<m>", lstrip=True)),
    "retired tokens.*'abc'": lambda: edited(tiny(), retired=frozenset([258])),
    r"BertNormalizer.*BertPreTokenizer.*word marks \(##\)": lambda: (
        GreedyTokenizerFast.mock_tokenizer(real.source("bert"))
    ),
}


@pytest.mark.parametrize("part", REFUSED)
def test_a_refusal_names_the_part_and_leaves_nothing(part, tmp_path):
    tokenizer = REFUSED[part]()
    for target in "rwkv", "gguf":
        with pytest.raises(ValueError, match=f"cannot export to {target}.*{part}"):
            export(tokenizer, tmp_path / "new/out", target)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("target", ["rwkv", "gguf"])
def test_the_remedies_for_a_sentencepiece_vocabulary(target, tmp_path):
    options = {"add_prefix_space": False, "add_bos_token": True}
    tokenizer = GreedyTokenizerFast.from_vocab_file(real.MISTRAL, **options)
    export(tokenizer, tmp_path / "out", target, bos_eos=False)
    again = GreedyTokenizerFast.from_vocab_file(tmp_path / "out")
    assert again(real.samples()).input_ids == [i[1:] for i in tokenizer(real.samples()).input_ids]


def test_the_remedy_for_a_sentencepiece_vocabulary_that_has_no_prefix(tmp_path):
    options = {"add_prefix_space": False, "substitute_space": False}
    tokenizer = GreedyTokenizerFast.from_vocab_file(real.MISTRAL, **options)
    with pytest.raises(ValueError, match=r"of its reading of ▁ [^;]*substitute-space[^;]*$"):
        export(tokenizer, tmp_path / "out", "gguf")
    mended = GreedyTokenizerFast.mock_tokenizer(tokenizer, substitute_space=True)
    mended.backend_tokenizer.normalizer = None
    export(mended, tmp_path / "out", "gguf")
    again = GreedyTokenizerFast.from_vocab_file(tmp_path / "out")
    assert again(real.samples()).input_ids == tokenizer(real.samples()).input_ids
