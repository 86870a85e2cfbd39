import tracemalloc

import gguf
import numpy as np
import pytest
import real
from exports import export, in_llama_cpp, texts, tiny
from tokenizers import AddedToken

from greedy_tokenizer import GreedyTokenizerFast

SIZE = len(tiny())


def with_added():
    tokenizer = tiny(bos_token="<｜señor start｜>", pad_token="\t\t")
    tokenizer.add_tokens(["bcd", "č", "   ", "    "])
    return tokenizer


def write_model(
    path, rows, used=None, width=32, alignment=64, name="a model", arch="llama", **keys
):
    """Its own tokenizer has `used` tokens, or is missing."""
    writer = gguf.GGUFWriter(path, arch)
    writer.add_custom_alignment(alignment)
    writer.add_name(name)
    writer.add_array("general.tags", ["one", "two"])
    for key, value in keys.items():
        writer.add_uint16(key, value)
    if used:
        writer.add_tokenizer_model("gpt2")
        writer.add_token_list([f"old{i}" for i in range(rows)])
        writer.add_token_types([1] * used + [5] * (rows - used))
        writer.add_token_merges(["o l"])
        writer.add_chat_template("{{ old }}")
    weights = np.random.default_rng(0).random((rows, width), np.float32)
    kind = gguf.GGMLQuantizationType.Q8_0
    writer.add_tensor("output_norm.weight", weights[0, :5])
    writer.add_tensor("token_embd.weight", gguf.quantize(weights, kind), raw_dtype=kind)
    writer.add_tensor("output.weight", weights)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def contents(path):
    reader = gguf.GGUFReader(path)
    tensors = [(t.name, t.tensor_type, list(t.shape), t.data.tobytes()) for t in reader.tensors]
    return {key: field.contents() for key, field in reader.fields.items()}, tensors


@pytest.mark.environments
@pytest.mark.parametrize("name", ["added", "model", "world", "gpt2", "mistral"])
def test_llama_cpp_gives_our_ids(name, request, tmp_path):
    tokenizer = {
        "added": with_added,
        "model": tiny,
        "world": lambda: GreedyTokenizerFast.from_vocab_file(real.WORLD, eos_token="\n\n"),
        "gpt2": lambda: request.getfixturevalue("gpt2"),
        "mistral": lambda: GreedyTokenizerFast.from_vocab_file(
            real.MISTRAL, add_prefix_space=False
        ),
    }[name]()
    model = write_model(tmp_path / "model", SIZE + 10, SIZE) if name == "model" else None
    export(tokenizer, tmp_path / "out", "gguf", model=model)
    added = "".join(f"a{token}.{token} " for token in tokenizer.get_added_vocab())
    text = added.join(texts()) + ".</s> .[PAD] [PAD259]"
    assert in_llama_cpp(tmp_path / "out", text) == tokenizer.encode(text)


@pytest.mark.environments
@pytest.mark.parametrize("name", ["Phi3", "my-phi-3-mini", "Modern-BERT"])
def test_a_models_name_does_not_change_the_ids(name, tmp_path):
    tokenizer = tiny(additional_special_tokens=["<unk>", "<s>", "</s>", "<|endoftext|>", "[MASK]"])
    model = write_model(tmp_path / "model", len(tokenizer), name=name)
    (note,) = export(tokenizer, tmp_path / "out", "gguf", model=model)
    assert repr(contents(tmp_path / "out")[0]["general.name"]) in note
    text = "a <end> \nb [MASK] c </s> d"
    assert in_llama_cpp(tmp_path / "out", text) == tokenizer.encode(text)


def test_an_architecture_for_which_llama_cpp_strips_spaces(tmp_path):
    tokenizer = tiny(mask_token="<mask>")
    model = write_model(tmp_path / "model", len(tokenizer), arch="jina-bert-v3")
    with pytest.raises(ValueError, match="'<mask>', before which"):
        export(tokenizer, tmp_path / "out", "gguf", model=model)


@pytest.mark.parametrize("template", ["{{ messages }}", {"default": "{{ 1 }}", "tool": "{{ 2 }}"}])
def test_it_opens_again_as_it_was(cls, template, tmp_path):
    tokenizer = with_added()
    tokenizer.chat_template = template
    export(tokenizer, tmp_path / "out", "gguf")
    again = cls.from_vocab_file(tmp_path / "out")
    assert again.chat_template == template
    assert again.special_tokens_map == tokenizer.special_tokens_map
    assert again.get_added_vocab() == tokenizer.get_added_vocab()
    assert again(texts()).input_ids == tokenizer(texts()).input_ids
    assert again.decode(range(len(again))) == tokenizer.decode(range(len(tokenizer)))


def test_a_blank_line_and_the_end_of_a_text_both_stop_rwkv(tmp_path):
    lines = real.WORLD.read_text("utf-8").splitlines()[:300]
    (tmp_path / "world").write_text("\n".join(lines), "utf-8")
    tokenizer = GreedyTokenizerFast.from_vocab_file(tmp_path / "world", eos_token="\n\n")
    export(tokenizer, tmp_path / "out", "gguf")
    keys, _ = contents(tmp_path / "out")
    assert [keys[f"tokenizer.ggml.{role}_token_id"] for role in ("bos", "eos", "eot")] == [
        0,
        261,
        0,
    ]
    assert keys["tokenizer.ggml.token_type"][261] == gguf.TokenType.NORMAL


@pytest.mark.parametrize(
    ("tokens", "part"),
    [
        (["\\boxed"], "backslash"),
        (["</s>", "<|tool_response>"], "'</s>', which llama.cpp takes for an ordinary token"),
        (["xy", "yzz"], "'xy' and 'yzz', which can overlap"),
        (["wxyz", AddedToken("xy", normalized=False)], "'wxyz' and 'xy', which can overlap"),
    ],
)
def test_added_tokens_that_llama_cpp_would_cut_otherwise(tokens, part, tmp_path):
    tokenizer = tiny()
    tokenizer.add_tokens(tokens)
    with pytest.raises(ValueError, match=part):
        export(tokenizer, tmp_path / "out", "gguf")


@pytest.mark.parametrize(("rows", "used"), [(SIZE, SIZE), (SIZE + 7, SIZE), (320, None)])
def test_a_model_keeps_all_but_its_tokenizer(rows, used, tmp_path):
    model = write_model(tmp_path / "model", rows, used)
    notes = export(tiny(), tmp_path / "out", "gguf", model=model)
    assert ["chat template" in note for note in notes] == [True] * bool(used)
    (old, old_tensors), (new, new_tensors) = contents(model), contents(tmp_path / "out")
    assert new_tensors == old_tensors
    assert all(new[key] == old[key] for key in old if key.startswith("general."))
    assert new.keys().isdisjoint(["tokenizer.ggml.merges", "tokenizer.chat_template"])
    assert (new["tokenizer.ggml.model"], len(new["tokenizer.ggml.tokens"])) == ("rwkv", rows)


@pytest.mark.parametrize(
    ("rows", "used"), [(SIZE - 1, SIZE - 1), (SIZE + 2, SIZE + 1), (512, None), (SIZE + 1, None)]
)
def test_a_model_of_another_size(rows, used, tmp_path):
    model = write_model(tmp_path / "model", rows, used)
    with pytest.raises(ValueError, match=f"has {rows} ids, and the tokenizer has {SIZE}"):
        export(tiny(), tmp_path / "out", "gguf", model=model)
    assert list(tmp_path.iterdir()) == [model]


def test_files_that_are_no_whole_model(tmp_path):
    write_model(tmp_path / "part", SIZE, **{"split.count": 2})
    (tmp_path / "cut").write_bytes(write_model(tmp_path / "whole", SIZE).read_bytes()[:-100])
    (tmp_path / "text").write_text("not a model")
    export(tiny(), tmp_path / "vocabulary", "gguf")
    causes = {
        "part": "--merge",
        "cut": "cut short",
        "text": "not a GGUF",
        "vocabulary": "token_embd",
    }
    for name, cause in causes.items():
        with pytest.raises(ValueError, match=f"{name} is.*{cause}"):
            export(tiny(), tmp_path / "out", "gguf", model=tmp_path / name)


def test_tensors_are_streamed_and_never_read_on_opening(tmp_path):
    model, tokenizer = write_model(tmp_path / "model", SIZE), tiny()
    with model.open("ab") as file:
        file.truncate(300 << 20)  # past the limit on vocabulary files
    tracemalloc.start()
    export(tokenizer, tmp_path / "out", "gguf", model=model)
    again = GreedyTokenizerFast.from_vocab_file(tmp_path / "out")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (tmp_path / "out").stat().st_size > 300 << 20 > 5 * peak
    assert again.encode("abc") == [258]
    (tmp_path / "out").unlink()
