import doctest
import random
from functools import cache
from pathlib import Path

import pytest
import real
from children import run_python
from hypothesis import given, settings
from reference import BYTE_TOKENS, random_text, randomness

from greedy_tokenizer import GreedyTokenizerFast, PrefixLogitsProcessor, complete
from greedy_tokenizer.completion.endings import ending_of

consumers = pytest.mark.consumers
PROMPTS = [
    "The capital of Fran",
    "return ",
    "if x:\n    ",
    "Hel",
    "",
    "a <",
    "你好",
    "Hi\n\n",
    "é🦩",
]


def paths_of(tokenizer, prompt):
    """Each way to write the prompt, as ids from its start."""
    ids, _, choices = ending_of(tokenizer.engine, prompt, False, False)
    paths = {(*start, token_id) for start, allowed in choices.items() for token_id in allowed}
    return {(*ids, *path) for path in paths - choices.keys() or [()]}


@cache
def tokenizer_of(name):
    if name == "world":
        return GreedyTokenizerFast.from_vocab_file(real.WORLD, eos_token="\n\n")
    options = {
        "gpt2 in-words": {"keep_word_boundaries": True},
        "mistral ▁": {"substitute_space": False},
        "mistral spaces": {"substitute_space": True},
    }
    return GreedyTokenizerFast.mock_tokenizer(real.source(name.split()[0]), **options.get(name, {}))


def test_the_paths_of_the_modules_example(cls):
    tokenizer = cls(vocab=[*BYTE_TOKENS, " Fr", "an", "and", "ance", " France"])
    paths = {tuple(map(tokenizer.decode, path)) for path in paths_of(tokenizer, " Fran")}
    assert paths == {(" Fr", "an"), (" Fr", "and"), (" France",)}


@settings(max_examples=30)
@given(randomness)
def test_the_paths_are_what_greedy_matching_gives(rng):
    words = {"".join(rng.choices("ab ", k=rng.randint(2, 4))) for _ in range(20)}
    tokenizer = GreedyTokenizerFast(vocab=[*"ab ", *sorted(words)])
    prompt = "".join(rng.choices("ab ", k=rng.randint(1, 9)))
    endings = {word[start:] for word in words for start in range(5)}
    expected = set()
    for ids in tokenizer([prompt + ending for ending in endings]).input_ids:
        count = next(n for n in range(99) if tokenizer.decode(ids[:n]).startswith(prompt))
        expected.add(tuple(ids[:count]))
    assert paths_of(tokenizer, prompt) == expected


@pytest.mark.parametrize("name", ["world", "gpt2 in-words", "mistral ▁", "mistral spaces"])
def test_the_real_continuation_is_always_among_the_paths(name):
    tokenizer, rng = tokenizer_of(name), random.Random(0)
    code = "def f():\n    if a:\n        return 1"
    cuts = [(sample, rng.randrange(1, 80)) for sample in real.samples(1, 200)]
    for text, cut in [*cuts, (code, 13), (code, 14)]:
        ids = tuple(tokenizer.encode(text, add_special_tokens=False))
        assert any(ids[: len(path)] == path for path in paths_of(tokenizer, text[:cut])), text[:cut]


def test_importing_needs_no_pytorch(tmp_path):
    code = """
import json, sys
sys.modules["torch"] = None
from greedy_tokenizer import *
print(json.dumps([f.__name__ for f in (complete, extend_embeddings, PrefixLogitsProcessor)]))
"""
    assert len(run_python(code, cwd=tmp_path)) == 3


@cache
def random_model(size, eos_token_id):
    from transformers import GPT2Config, GPT2LMHeadModel, set_seed

    set_seed(0)
    sizes = {"n_embd": 16, "n_layer": 1, "n_head": 2, "n_positions": 128}
    roles = {"bos_token_id": None, "eos_token_id": eos_token_id}
    # Padded, as real models are, so that it also gives ids that have no token.
    return GPT2LMHeadModel(GPT2Config(vocab_size=size + 64, **sizes, **roles)).eval()


def model_for(tokenizer):
    return random_model(len(tokenizer), tokenizer.eos_token_id)


@consumers
@pytest.mark.parametrize("name", ["world", "gpt2 in-words", "mistral ▁", "mistral spaces", "t5"])
def test_prompt_and_answer_are_what_the_model_has_read_and_written(name):
    tokenizer, rng = tokenizer_of(name), random.Random(0)
    prompts = [*PROMPTS, *(random_text(rng, 9).strip() for _ in range(4))]
    if name == "t5":
        prompts = prompts[:2]  # it loses white space and unknown characters
    prompts = [prompt for prompt in prompts if "<s>" not in prompt and (prompt or name == "world")]
    processor = PrefixLogitsProcessor(tokenizer, prompts)
    options = {"do_sample": True, "num_return_sequences": 3, "eos_token_id": None}
    rows = model_for(tokenizer).generate(
        **processor.inputs, logits_processor=[processor], max_new_tokens=8, **options
    )
    for number, answer in enumerate(processor.answers(rows)):
        start = processor.inputs.attention_mask[number // 3].argmax()
        whole = tokenizer.decode(rows[number, start:], True, clean_up_tokenization_spaces=False)
        assert whole.lstrip("\n") == (prompts[number // 3] + answer).lstrip("\n")


@consumers
@pytest.mark.parametrize("options", [{}, {"num_beams": 3}, {"no_repeat_ngram_size": 1}])
def test_a_batch_gives_what_its_prompts_give_alone(gpt2, options):
    model, options = model_for(gpt2), options | {"max_new_tokens": 3}
    prompts = [*PROMPTS[:6], "abc abc ab"]
    alone = [complete(model, gpt2, prompt, **options) for prompt in prompts]
    assert all(alone)
    assert complete(model, gpt2, iter(prompts), **options) == alone
    assert complete(model, gpt2, []) == []


def writing(tokenizer, text):
    """A logits processor that stands for a model which is sure of `text`."""
    ids = tokenizer.encode(text)

    def prefer(input_ids, scores):
        return scores.index_fill(1, input_ids.new_tensor([ids[input_ids.shape[1]]]), 99)

    return {"logits_processor": [prefer]}


@consumers
@pytest.mark.parametrize(
    ("prompt", "more", "options", "answer"),
    [
        ("User: Hi\n\n", "Assistant: Yes\n\nUser: No", {}, "Assistant: Yes"),
        ("if x:\n  ", "  return 1\nelse: pass", {"stop_strings": "\n"}, "  return 1\n"),
        ("to Washingto", "n and then back", {"max_new_tokens": 1}, "n"),
        ("to Washingto", "n and then back", {"max_new_tokens": 2}, "n and"),
        ("to Washington", " and then back", {"max_new_tokens": 1}, " and"),
        ("to Washington", " and" * 40, {}, " and" * 20),
    ],
)
def test_limits_apply_to_the_answer_alone(prompt, more, options, answer):
    world = tokenizer_of("world")
    options = options | writing(world, prompt + more)
    assert complete(model_for(world), world, prompt, **options) == answer


def test_what_cannot_be_completed():
    with pytest.raises(TypeError, match="mock_tokenizer"):
        PrefixLogitsProcessor(real.source("gpt2"), "a")
    with pytest.raises(ValueError, match="WordPiece"):
        PrefixLogitsProcessor(tokenizer_of("bert"), "a")
    with pytest.raises(ValueError, match="bos_token"):
        PrefixLogitsProcessor(GreedyTokenizerFast(vocab=["a", "aa"]), "a")


@consumers
def test_the_examples():
    page = Path(__file__).parents[2] / "docs" / "completion.md"
    failed, attempted = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert attempted
    assert not failed
