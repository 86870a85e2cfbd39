import doctest
import json
import os
import subprocess
from functools import cache
from pathlib import Path

import pytest
import real
from reference import BYTE_TOKENS
from tokenizers import AddedToken
from transformers import AutoTokenizer

from greedy_tokenizer import GreedyTokenizer, GreedyTokenizerFast, extend_embeddings, train

NEW = 600
WORLD_CHAT = "{% for m in messages %}{{ m.role | title }}: {{ m.content }}\n\n{% endfor %}"
MOCKS = {
    "smollm2": {},
    "smollm2 in-words": {"keep_word_boundaries": True},
    "smollm2 unretired": {"retire_tokens": False},
    "mistral ▁": {"substitute_space": False},
    "mistral spaces": {"substitute_space": True},
    "mistral in-words": {"keep_word_boundaries": True},
    "mistral plain": {"add_prefix_space": False},
    "t5": {},
}


@cache
def texts():
    """To learn from, and to try on."""
    lines = "\n".join(map(real.text, ["ru", "ja"])).splitlines()
    return [line for n, line in enumerate(lines) if n % 10], lines[::10]


@cache
def base_of(name):
    if name == "world":
        base = GreedyTokenizerFast.from_vocab_file(
            real.WORLD, eos_token="\n\n", chat_template=WORLD_CHAT
        )
        base.add_tokens(["<|tool|>", AddedToken("Django", single_word=True)])
        return base
    return GreedyTokenizerFast.mock_tokenizer(real.source(name.split()[0]), **MOCKS[name])


@cache
def extension_of(name):
    return train(texts()[0], len(base_of(name)) + NEW, base=base_of(name))


@pytest.mark.parametrize(
    "name", ["world", *sorted({*MOCKS} - {"smollm2 unretired", "mistral plain"})]
)
def test_old_ids_stay_and_new_ones_shorten_the_text(name, tmp_path):
    base, extended = base_of(name), extension_of(name)
    assert len(extended) == len(extended.get_vocab()) == len(base) + NEW
    assert extended.get_vocab().items() >= base.get_vocab().items()
    assert extended.added_tokens_decoder == base.added_tokens_decoder
    assert extended.special_tokens_map == base.special_tokens_map
    assert extended.origin == (base.origin or {}) | {"extended": NEW}
    english = "Hello world, said the assistant" + "".join(base.get_added_vocab())
    assert extended.encode(english) == base.encode(english)

    unseen = [*texts()[1], "\0\x04 ᚠ 🦩"]
    ids = extended(unseen).input_ids
    if name == "t5":  # which had one unknown token for most of each line
        assert not any(extended.unk_token_id in row for row in ids)
    else:
        assert sum(map(len, ids)) < 0.85 * sum(map(len, base(unseen).input_ids))
    assert extended.decode(extended.encode("Ошибка 名前 🦩"), True) == "Ошибка 名前 🦩"

    extended.save_pretrained(tmp_path)
    stock = AutoTokenizer.from_pretrained(tmp_path, trust_remote_code=False)
    for loaded in stock, GreedyTokenizer.from_pretrained(tmp_path):
        assert loaded([*unseen, english]).input_ids == [*ids, base.encode(english)]
        assert loaded.batch_decode(ids) == extended.batch_decode(ids)


def test_the_bytes_that_the_base_lacks_come_first():
    old, new = (make("smollm2").engine.definition.token_bytes for make in (base_of, extension_of))
    missing = [bytes([byte]) for byte in range(256) if bytes([byte]) not in old]
    assert b"\x04" in missing
    assert new[len(old) :][: len(missing)] == missing


@pytest.mark.parametrize("name", ["world", "smollm2"])
def test_a_chat_templates_ids_stay_though_the_text_is_full_of_its_words(name):
    base = base_of(name)
    chats = [
        [{"role": role, "content": content} for role in ("user", "assistant")]
        for content in ("I", "I.", "好；", "\tI")
    ]
    written = [base.apply_chat_template(chat, tokenize=False) for chat in chats]
    extended = train([*written * 500, *texts()[1], " assis" * 500], len(base) + 100, base=base)
    assert extended.encode(written[0]) == base.encode(written[0])
    for text in written[1:]:
        assert len({each.encode(text).count(base.eos_token_id) for each in (base, extended)}) == 1
    assert extended.engine.definition.retired == base.engine.definition.retired
    assert len(extended.get_vocab()) == len(extended)


def test_text_is_learned_as_the_pipeline_prepares_it(cls):
    base = cls.mock_tokenizer(real.source("t5"))  # its normalizer turns wide letters into ASCII
    extended = train(["ｚｑｘｊ   ｚｑｘｊ</s>"] * 20, len(base) + 172, base=base)
    assert type(extended) is cls
    assert len(extended.encode("zqxj", add_special_tokens=False)) == 1


def test_an_extension_can_be_extended():
    once = train(texts()[1], 400, base=train(texts()[1], 300))
    twice = train(texts()[1], 450, base=once)
    assert twice.get_vocab().items() > once.get_vocab().items()
    assert twice.origin == {"kind": "trained", "extended": 150}


def unread():
    raise AssertionError("the texts were read")
    yield


@pytest.mark.parametrize(
    ("base", "more", "error", "message"),
    [
        (lambda: real.source("gpt2"), 9, TypeError, "mock_tokenizer"),
        (lambda: GreedyTokenizerFast.mock_tokenizer(real.source("bert")), 999, ValueError, "##"),
        (lambda: GreedyTokenizerFast(vocab=BYTE_TOKENS[:200]), 999, ValueError, "only some"),
        (lambda: base_of("world"), 0, ValueError, "must be above 65,531"),
        (lambda: base_of("smollm2"), 3, ValueError, "lacks 21 of the 256 bytes"),
    ],
)
def test_what_cannot_be_extended_is_refused_before_reading(base, more, error, message):
    base = base()
    with pytest.raises(error, match=message):
        train(unread(), len(base) + more, base=base)


def test_it_exports_as_its_base_does(command, tmp_path):
    extension_of("mistral plain").save_pretrained(tmp_path / "plain")
    assert (
        command(
            "export", tmp_path / "plain", tmp_path / "v.txt", "--to", "rwkv", "--no-bos-eos"
        ).code
        == 0
    )
    exported = GreedyTokenizerFast.from_vocab_file(tmp_path / "v.txt")
    expected = extension_of("mistral plain")(texts()[1], add_special_tokens=False).input_ids
    assert exported(texts()[1]).input_ids == expected

    extension_of("smollm2").save_pretrained(tmp_path / "retired")
    error = command("export", tmp_path / "retired", tmp_path / "a.gguf", "--to", "gguf").error
    assert "--no-retire-tokens" in error
    assert "missing bytes" not in error


@pytest.mark.environments
def test_llama_cpp_reads_an_extended_smollm2(command, tmp_path):
    extended, text = extension_of("smollm2 unretired"), "\x04<|im_end|>".join(texts()[1])
    extended.save_pretrained(tmp_path / "in")
    assert command("export", tmp_path / "in", tmp_path / "a.gguf", "--to", "gguf").code == 0
    options = "-m", tmp_path / "a.gguf", "--ids", "--stdin", "--no-escape", "--log-disable"
    ids = subprocess.check_output([os.environ["LLAMA_TOKENIZE"], *options], input=text.encode())
    assert json.loads(ids) == extended.encode(text)


@pytest.mark.consumers
@pytest.mark.parametrize(("is_tied", "rows"), [(True, 130), (False, 130), (False, 320)])
def test_new_embeddings_start_from_the_tokens_that_spell_them(is_tied, rows):
    import torch
    from transformers import PhiConfig, PhiForCausalLM

    base = GreedyTokenizerFast(vocab=[*map(chr, range(128)), "ab", "cd"])
    extended = train(["abcde"] * 9, 259, base=base)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1}
    config = PhiConfig(vocab_size=rows, num_attention_heads=2, tie_word_embeddings=is_tied, **sizes)
    model = PhiForCausalLM(config)
    torch.nn.init.normal_(model.lm_head.bias)
    names = "model.embed_tokens.weight", "lm_head.weight", "lm_head.bias"
    before = [model.get_parameter(name)[:130].clone() for name in names]

    extend_embeddings(model, base, extended)
    assert model(torch.tensor([[258]])).logits.shape[-1] == max(rows, 259)
    assert (model.lm_head.weight is model.model.embed_tokens.weight) == is_tied
    for name, old in zip(names, before, strict=True):
        new = model.get_parameter(name)
        assert new[:130].equal(old)
        assert new[130:258].allclose(old.mean(0))  # the bytes, which nothing spells
        assert new[258].allclose(old[[128, 129, ord("e")]].mean(0))
    with pytest.raises(ValueError, match="no extension of it"):
        extend_embeddings(model, GreedyTokenizerFast(vocab=["a", "b"]), extended)


@pytest.mark.consumers
def test_the_examples(tmp_path, monkeypatch):
    page = Path(__file__).parents[2] / "docs" / "extending.md"
    monkeypatch.chdir(tmp_path)
    Path("russian.txt").write_text(real.text("ru"), "utf-8")
    failed, attempted = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert attempted
    assert not failed
