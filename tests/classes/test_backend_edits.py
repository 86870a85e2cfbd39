import pytest
from reference import SPECIAL
from tokenizers import models, normalizers, processors

from greedy_tokenizer import GreedyTokenizer, GreedyTokenizerFast


def test_edits_to_a_held_backend_take_effect(tmp_path):
    tokenizer = GreedyTokenizerFast(vocab=["a", "b", "ab", "Ġ"], **SPECIAL)
    backend = tokenizer.backend_tokenizer
    assert tokenizer.encode("ab") == [2]
    backend.add_tokens(["b a"])
    assert (tokenizer.encode("ab ab"), len(tokenizer)) == ([0, 8, 1], 9)
    backend.post_processor = processors.TemplateProcessing("$A a", special_tokens=[("a", 0)])
    backend.normalizer = normalizers.BertNormalizer(lowercase=True)
    assert tokenizer.encode("AB") == [2, 0]
    normalizer = backend.normalizer
    del backend
    assert tokenizer.encode("AB") == [2, 0]
    normalizer.lowercase = False
    assert tokenizer.encode("AB") == [tokenizer.unk_token_id, 0]
    tokenizer.save_pretrained(tmp_path)
    assert GreedyTokenizer.from_pretrained(tmp_path).encode("ABb a") == [
        tokenizer.unk_token_id,
        8,
        0,
    ]


def test_a_replaced_model_is_obeyed_but_not_saved_as_greedy(tmp_path):
    tokenizer = GreedyTokenizerFast(vocab=["a", "b", "ab"])
    tokenizer.backend_tokenizer.pre_tokenizer = None
    tokenizer.backend_tokenizer.model = models.BPE({"b": 0, "a": 1}, [])
    assert (tokenizer.encode("ab"), tokenizer.decode([1, 0]), len(tokenizer)) == ([1, 0], "ab", 2)
    tokenizer.add_tokens(["c"])
    assert tokenizer.encode_arrays(["abc"])[0].tolist() == [1, 0, 2]
    with pytest.raises(ValueError, match="no longer a greedy"):
        tokenizer.save_pretrained(tmp_path)
