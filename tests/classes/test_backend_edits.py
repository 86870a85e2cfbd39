import copy
import gc
import io

import pytest
import real
import sentencepiece
from reference import SPECIAL
from sentencepiece.sentencepiece_model_pb2 import ModelProto
from tokenizers import AddedToken, decoders, models, normalizers, pre_tokenizers, processors

from greedy_tokenizer import GreedyTokenizer, GreedyTokenizerFast


@pytest.mark.parametrize("vocab", [["a"], ["a", "Ġ", "Ã"]])
def test_a_component_that_the_user_set_stays_theirs(vocab):
    tokenizer = GreedyTokenizerFast(vocab=vocab, unk_token="<unk>")
    backend = tokenizer.backend_tokenizer
    backend.normalizer = normalizer = normalizers.BertNormalizer(lowercase=False)
    assert tokenizer.encode("A") == [tokenizer.unk_token_id]
    normalizer.lowercase = True
    assert tokenizer.encode("A") == backend.encode("A").ids == [0]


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


def test_edits_reach_decoding_and_lookups_before_anything_is_encoded():
    tokenizer = GreedyTokenizerFast(vocab=["a", "b", "?"], unk_token="<unk>")
    backend = tokenizer.backend_tokenizer
    backend.add_tokens(["XY"])
    assert (tokenizer.convert_ids_to_tokens(4), tokenizer.decode([4, 0])) == ("XY", "XYa")
    backend.normalizer = normalizers.Lowercase()
    assert tokenizer.decode([4, 0]) == "xya"
    backend.decoder = decoder = decoders.WordPiece(prefix="#")
    assert tokenizer.convert_tokens_to_string(["a", "b"]) == "a b"
    decoder.prefix = "b"
    assert tokenizer.decode([0, 1]) == "a"


def test_a_pre_tokenizer_of_one_step_stays_a_sequence():
    """transformers 4 would overwrite settings of a step that stands alone."""
    tokenizer = GreedyTokenizerFast(vocab=["a", "b", "ab"])
    backend = tokenizer.backend_tokenizer
    tokenizer.add_tokens(["ab"], special_tokens=True)
    assert type(backend.pre_tokenizer) is pre_tokenizers.Sequence
    assert len(list(backend.pre_tokenizer)) == 1
    assert backend.encode("aab").ids == tokenizer.encode("aab") == [0, 2]


def swap_two_ids(backend):
    vocab = backend.get_vocab() | {"<5>": 6, "<6>": 5}
    backend.model = models.WordLevel(vocab, backend.model.unk_token)


@pytest.mark.parametrize(
    "replace",
    [
        swap_two_ids,
        lambda backend: setattr(backend, "model", models.BPE()),
        lambda backend: setattr(backend, "pre_tokenizer", pre_tokenizers.Whitespace()),
        lambda backend: backend.train_from_iterator(["<5>"]),
    ],
)
def test_a_replaced_model_or_matching_step_raises_until_it_is_put_back(replace, tmp_path):
    tokenizer = GreedyTokenizerFast(vocab=[f"<{number}>" for number in range(999)])
    backend = tokenizer.backend_tokenizer
    before = copy.deepcopy(backend)
    assert tokenizer.encode("<5><6>") == [5, 6]
    replace(backend)
    for use in tokenizer.encode, tokenizer.add_tokens, tokenizer.save_pretrained:
        with pytest.raises(ValueError, match=r"no longer greedy.*PreTrainedTokenizerFast"):
            use(str(tmp_path))
    backend.model, backend.pre_tokenizer = before.model, before.pre_tokenizer
    assert tokenizer.encode("<5><6>") == [5, 6]


@pytest.mark.parametrize(
    "section", [normalizers.Normalizer, pre_tokenizers.PreTokenizer, decoders.Decoder]
)
def test_a_component_in_python_is_named_as_the_cause(section):
    tokenizer = GreedyTokenizerFast(vocab=["a"])
    name = section.__name__.lower().replace("pre", "pre_")
    setattr(tokenizer.backend_tokenizer, name, section.custom(object()))
    with pytest.raises(ValueError, match="custom component that is written in Python"):
        tokenizer.encode("a")


def test_edits_that_keep_the_number_of_tokens_are_noticed():
    tokenizer = GreedyTokenizerFast(vocab=["a", " ", "?"], unk_token="<unk>")
    backend = tokenizer.backend_tokenizer
    backend.add_tokens(["<t>"])
    assert tokenizer.encode("a <t>x") == [0, 1, 4, 3]
    backend.add_tokens([AddedToken("<t>", lstrip=True)])
    assert tokenizer.encode("a <t>x") == [0, 4, 3]
    backend.model.unk_token = "?"
    assert tokenizer.encode("a <t>x") == [0, 4, 2]


def test_a_large_normalizer_can_be_replaced_by_another():
    def compiled(rule):
        model = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(["a b"]),
            model_writer=model,
            model_type="char",
            vocab_size=6,
            normalization_rule_name=rule,
            minloglevel=2,
        )
        spec = ModelProto.FromString(model.getvalue()).normalizer_spec
        return normalizers.Precompiled(spec.precompiled_charsmap)

    tokenizer = GreedyTokenizerFast(vocab=["a", "A"])
    for rule, ids in ("nfkc", [1]), ("nfkc_cf", [0]), ("nfkc", [1]):
        tokenizer.backend_tokenizer.normalizer = compiled(rule)
        assert tokenizer.encode("Ａ") == ids


def test_holding_the_backend_does_not_make_calls_read_it(monkeypatch):
    tokenizer = GreedyTokenizerFast.mock_tokenizer(real.source("t5"))
    backend, ids = tokenizer.backend_tokenizer, tokenizer.encode("Hello")
    tokenizer.add_tokens(["<t>"])
    monkeypatch.setattr("greedy_tokenizer.classes.state.read_edits", None)
    assert tokenizer.encode("Hello") == backend.encode("Hello").ids == ids


def test_a_backend_outlives_its_tokenizer():
    backend = GreedyTokenizerFast(vocab=["a"]).backend_tokenizer
    gc.collect()
    assert (backend.add_tokens(["b"]), copy.deepcopy(backend).encode("ab").ids) == (1, [0, 1])
