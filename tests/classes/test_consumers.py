"""Code that we did not write, using our tokenizers."""

import copy
import json
import math

import pytest
import real
from children import run_python
from reference import BYTE_TOKENS, bytes_of

from greedy_tokenizer import GreedyTokenizerFast

pytestmark = pytest.mark.consumers

MODEL = "distilbert/distilgpt2"


@pytest.fixture(scope="module")
def tokenizer(cls):
    return cls.from_other_pretrained(MODEL, {"pad_token": "<|endoftext|>"})


@pytest.fixture(scope="module")
def model():
    from transformers import AutoModelForCausalLM

    return AutoModelForCausalLM.from_pretrained(MODEL)


def test_tensors(tokenizer):
    import torch

    batch = tokenizer(["Hello world", "a"], padding=True, return_tensors="pt", return_length=True)
    assert {value.dtype for value in batch.values()} == {torch.int64}
    assert batch.input_ids.tolist() == [[15496, 995], [64, 50256]]
    assert tokenizer.batch_decode(batch.input_ids, skip_special_tokens=True) == ["Hello world", "a"]
    assert (
        tokenizer.decode(batch.input_ids[0, 0])
        == tokenizer.decode(list(batch.input_ids[0, :1]))
        == "Hello"
    )


def test_generate_streams_and_stops(tokenizer, model, capsys):
    from transformers import TextStreamer

    inputs = tokenizer("one two three four five", return_tensors="pt")
    free = tokenizer.decode(model.generate(**inputs, max_new_tokens=12, do_sample=False)[0])
    stop = free.split()[7]
    options = {"stop_strings": [stop], "tokenizer": tokenizer, "streamer": TextStreamer(tokenizer)}
    text = tokenizer.decode(
        model.generate(**inputs, max_new_tokens=12, do_sample=False, **options)[0]
    )
    assert text.endswith(stop)
    assert free.startswith(text) and text != free
    assert capsys.readouterr().out == text + "\n"


def test_pipeline(tokenizer, model):
    from transformers import pipeline

    results = [
        pipeline("text-generation", model, tokenizer=each)(
            "Hello world", max_new_tokens=5, do_sample=False
        )
        for each in (tokenizer, real.source("gpt2"))
    ]
    assert results[0] == results[1]


def test_trainer(cls, tokenizer, tmp_path):
    import transformers

    config = transformers.GPT2Config(n_layer=1, n_head=1, n_embd=8)
    trainer = transformers.Trainer(
        transformers.GPT2LMHeadModel(config),
        transformers.TrainingArguments(
            tmp_path,
            max_steps=3,
            save_steps=3,
            per_device_train_batch_size=2,
            report_to=[],
            use_cpu=True,
        ),
        transformers.DataCollatorForLanguageModeling(tokenizer, mlm=False),
        [tokenizer(text[:80]) for text in real.samples()],
        processing_class=tokenizer,
    )
    assert math.isfinite(trainer.train().training_loss)
    assert cls.from_pretrained(tmp_path / "checkpoint-3").encode("Hello world") == [15496, 995]


def test_datasets_finds_its_cache_again(cls, tokenizer, tmp_path):
    tokenizer.save_pretrained(tmp_path / "saved")
    code = """
import json, sys, datasets, greedy_tokenizer
tokenizer = getattr(greedy_tokenizer, sys.argv[1]).from_pretrained("saved")
data = datasets.Dataset.from_dict({"text": json.load(sys.stdin)})
results = []
for _ in range(2):
    results.append(data.map(lambda batch: tokenizer(batch["text"]), batched=True, num_proc=2))
    tokenizer(["use it " * 999] * 99, padding=True)
print(json.dumps([[result._fingerprint for result in results], list(results[0]["input_ids"])]))
"""
    runs = [run_python(code, cls.__name__, stdin=real.samples(), cwd=tmp_path) for _ in range(2)]
    assert len({fingerprint for fingerprints, _ in runs for fingerprint in fingerprints}) == 1
    assert runs[0][1] == tokenizer(real.samples()).input_ids


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_data_loader(tokenizer, method):
    from functools import partial

    from torch.utils.data import DataLoader

    collate, texts = partial(tokenizer, padding=True, return_tensors="pt"), real.samples() * 10
    expected = collate(texts).input_ids.tolist()
    loader = DataLoader(
        texts,
        len(texts),
        num_workers=1,
        collate_fn=collate,
        multiprocessing_context=method,
        timeout=180,
    )
    assert [batch.input_ids.tolist() for batch in loader] == [expected]


@pytest.mark.parametrize("name", ["world", "mistral", "mixed"])
def test_grammar_engines_recover_every_tokens_bytes(name):
    import llguidance.hf
    import xgrammar

    if name == "mixed":
        vocab = ["</s>", "a", " b", "你", *BYTE_TOKENS, "c"]
        tokenizer = GreedyTokenizerFast(vocab=vocab, eos_token="</s>")
    else:
        tokenizer = GreedyTokenizerFast.from_vocab_file(getattr(real, name.upper()))
    size, spelling = len(tokenizer), "byte-level" if name == "world" else "text"
    tokenizer.add_tokens(["señor"])  # which gives a byte-level decoder a second step
    ids = [i for i in range(size) if i not in tokenizer.all_special_ids]
    expected = [
        bytes_of(t.replace("▁", " "), spelling) for t in tokenizer.convert_ids_to_tokens(ids)
    ]
    decoded = xgrammar.TokenizerInfo.from_huggingface(tokenizer).decoded_vocab
    assert [decoded[i] for i in ids] == expected
    guidance = llguidance.hf.from_tokenizer(tokenizer)
    # llguidance keeps a leading FF for its own special tokens.
    pairs = [(i, data) for i, data in zip(ids, expected, strict=True) if data[0] != 0xFF]
    assert [(i, guidance.decode_bytes([i])) for i, _ in pairs] == pairs


@pytest.mark.parametrize(
    ("path", "role", "text"),
    [
        (real.WORLD, "eos_token", "\n\n"),
        (real.WORLD, "pad_token", "!"),
        (real.MISTRAL, "eos_token", "\n"),
    ],
)
def test_llguidance_reads_a_stock_load_whose_role_is_an_ordinary_token(path, role, text, tmp_path):
    import llguidance.hf
    from transformers import AutoTokenizer

    ours = GreedyTokenizerFast.from_vocab_file(path, add_prefix_space=False, **{role: text})
    ours.save_pretrained(tmp_path)
    stock = AutoTokenizer.from_pretrained(tmp_path, trust_remote_code=False)
    sample = f"a{text}b c"
    assert llguidance.hf.from_tokenizer(stock).tokenize_str(sample) == ours.encode(sample)


def test_chonkie_takes_the_backend(gpt2):
    from chonkie import TokenChunker

    text = real.text("prose")[:2000]
    chunks = TokenChunker(copy.deepcopy(gpt2).backend_tokenizer, chunk_size=50).chunk(text)
    assert "".join(chunk.text for chunk in chunks) == text
    assert sum(chunk.token_count for chunk in chunks) == len(gpt2.encode(text))


def test_the_small_class_reaches_a_ray_worker(gpt2, tmp_path):
    gpt2.save_pretrained(tmp_path / "saved")
    code = """
import ray, sys
from transformers import AutoTokenizer
from greedy_tokenizer.corpus.on_ray import connected
sys.modules["greedy_tokenizer"] = None
with connected("local", 1):
    tokenizer = AutoTokenizer.from_pretrained("saved", trust_remote_code=True)
    print(ray.get(ray.remote(lambda t: t.encode("Hello world")).remote(tokenizer)))
"""
    assert run_python(code, cwd=tmp_path, HF_MODULES_CACHE=tmp_path / "modules") == [15496, 995]


def test_compare_with_a_model(command, tmp_path):
    (tmp_path / "a.txt").write_text(real.text("prose")[:6000], "utf-8")
    report = json.loads(command("compare", MODEL, tmp_path / "a.txt", "--json", "--model").out)
    assert 1 < report["source"]["bits_per_byte"] < report["greedy"]["bits_per_byte"] < 2.5
