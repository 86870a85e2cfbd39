import json
from base64 import b64encode

import gguf
import pytest
import real
import sentencepiece
from reference import BYTE_TOKENS

from greedy_tokenizer import GreedyTokenizerFast

WORLD = "1 'a' 1\n2 ' ' 1\n3 \"a'\" 2\n4 b'\\xe4' 1\n5 b'\\xbd\\xa0' 2\n6 '\\n' 1\n7 'é ' 3\n"
TOKENS = [b"a", b" ", b"a'", b"\xe4", b"\xbd\xa0", b"\n", "é ".encode()]
RANKS = "".join(f"{b64encode(token).decode()} {rank}\n" for rank, token in enumerate(TOKENS, 1))
LITERALS = "".join(f"{token!r}\n" for token in [b"<s>", *TOKENS])
WEB_RWKV = json.dumps(dict(enumerate(["a", " ", "a'", [228], [189, 160], "\n", "é "], 1)), indent=1)
RWKV_FILES = {"world": WORLD, "rwkv5": LITERALS, "web-rwkv": WEB_RWKV}
AS_SAVED = {
    "clean": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "blank lines": lambda text: "\n \n" + text.replace("\n", "\n\n"),
    "no last newline": str.rstrip,
    "trailing spaces": lambda text: text.replace("\n", " \t\n"),
}


def write(folder, content, name="VOCAB.TXT"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


@pytest.mark.parametrize("saved", AS_SAVED.values(), ids=AS_SAVED)
@pytest.mark.parametrize("content", [*RWKV_FILES.values(), RANKS], ids=[*RWKV_FILES, "tiktoken"])
def test_formats_that_list_bytes(cls, tmp_path, content, saved):
    tokenizer = cls.from_vocab_file(write(tmp_path, saved(content)))
    assert tokenizer.encode("a a'你\né ") == [1, 2, 3, 4, 5, 6, 7]
    assert tokenizer.eos_token_id == (None if content == RANKS else 0)


@pytest.mark.parametrize("content", RWKV_FILES.values(), ids=RWKV_FILES)
def test_eos_token_names_id_0_unless_it_is_a_token(cls, tmp_path, content):
    path = write(tmp_path, content)
    default = "<s>" if content == LITERALS else "<|endoftext|>"
    for eos, eos_id, zero in ("a'", 3, default), ("<｜eñd｜>", 0, "<｜eñd｜>"), ("č", 0, "č"):
        tokenizer = cls.from_vocab_file(path, eos_token=eos)
        assert (tokenizer.eos_token_id, len(tokenizer)) == (eos_id, 8)
        assert (tokenizer.bos_token_id, tokenizer.pad_token_id) == (0, 0)
        assert tokenizer.encode(f"a{eos}{zero}") == [1, eos_id, 0]
        assert tokenizer.decode([0]) == zero


def test_a_file_that_lists_the_usual_name_of_id_0_keeps_its_id(cls, tmp_path):
    tokenizer = cls.from_vocab_file(write(tmp_path, WORLD + "8 '<|endoftext|>' 13"))
    assert tokenizer.encode("<|endoftext|><|rwkv_tokenizer_end_of_text|>") == [8, 0]


def test_special_tokens_with_their_ids(cls, tmp_path):
    path, ids = write(tmp_path, RANKS), {"<|endoftext|>": 9, "<|fim prefix|>": 12}
    tokenizer = cls.from_vocab_file(path, special_tokens=ids, eos_token="<|endoftext|>")
    tokenizer.save_pretrained(tmp_path / "saved")
    for each in tokenizer, cls.from_pretrained(tmp_path / "saved"):
        assert (each.encode("a<|fim prefix|>"), each.eos_token_id, len(each)) == ([1, 12], 9, 13)
        assert each.decode([1, 8, 9, 12], skip_special_tokens=True) == "a"
    for wrong, cause in ({"<s>": 1}, "contradicts"), ({"<s>": -1}, "negative"), (["<s>"], "dict"):
        with pytest.raises((TypeError, ValueError), match=cause):
            cls.from_vocab_file(path, special_tokens=wrong)


def test_a_table_from_id_to_byte_level_token(cls, tmp_path):
    path = write(tmp_path, json.dumps({0: "a", 1: "Ġa"}))
    assert cls.from_vocab_file(path).encode("a a") == [0, 1]


def write_gguf(path, kind):
    """As llama.cpp's converter writes World."""
    writer = gguf.GGUFWriter(path, "rwkv7")
    writer.add_tokenizer_model(kind)
    writer.add_token_list(["<s>", *(repr(t)[2:-1] for t in [*TOKENS, b"\\'\""]), "[PAD9]"])
    writer.add_token_types([gguf.TokenType.CONTROL, *[1] * 8, gguf.TokenType.UNUSED])
    writer.add_bos_token_id(0)
    writer.add_eos_token_id(0)
    writer.add_eot_token_id(6)
    writer.add_chat_template("rwkv-world")
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()
    return path


def test_gguf(cls, tmp_path):
    tokenizer = cls.from_vocab_file(write_gguf(tmp_path / "model", "rwkv"))
    assert tokenizer.encode("<s>a a'你\né \\'\"") == list(range(9))
    assert (len(tokenizer), tokenizer.eos_token_id, tokenizer.eot_token_id) == (9, 0, 6)
    assert tokenizer.chat_template is None
    with pytest.raises(ValueError, match="other: its tokenizer is of the type 'gpt2'"):
        cls.from_vocab_file(write_gguf(tmp_path / "other", "gpt2"))
    content, ten_integers = (tmp_path / "model").read_bytes(), b"\5\0\0\0\n" + bytes(7)
    for damaged in content[:150], content.replace(ten_integers, b"\5\0\0\0" + b"\1" * 8):
        with pytest.raises(ValueError, match="cut short"):
            cls.from_vocab_file(write(tmp_path, damaged))


@pytest.mark.parametrize("saved", AS_SAVED.values(), ids=AS_SAVED)
@pytest.mark.parametrize("vocab", [["a", "é"], {"é": 1, "a": 0}])
def test_json(cls, tmp_path, vocab, saved):
    path = write(tmp_path, saved(json.dumps(vocab, indent=1, ensure_ascii=False)))
    assert cls.from_vocab_file(path).encode("éa") == cls(vocab_path=path).encode("éa") == [1, 0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (WORLD + "8 'ab' 3", "line 8: the token has 2 bytes"),
        (WORLD + "\n7 'b' 1", "line 9: id 7 is already"),
        (WORLD + "8 __import__('os').getcwd() 1", "line 8: expected"),
        (WORLD + "8 'a'*2 2", "line 8: expected"),
        (WORLD + "8 '\\xZZ' 1", "line 8"),
        (WORLD + "999999999 'b' 1", "line 8.*limit"),
        (LITERALS + "__import__('os').getcwd()", "line 9: expected a quoted token"),
        ('{"1": "a", "2": [256]}', "entry '2' must be"),
        ('{"1": "a", "2": 3}', "entry '2' must be"),
        ('{"1": "a", "01": "b"}', "entry '01' must be"),
        ('{"1": "a", "999999999": "b"}', "limit"),
        ("[PAD]\n[unused0]\n[UNK]\nthe\n##s\n", "BERT's WordPiece vocab.txt"),
        ("<s>\n<pad>\nthe\n", "A plain list of tokens"),
        (RANKS + "YWJj", "line 8: expected a base64"),
        (RANKS + "YWJjZ 8", "line 8"),
        (WORLD.encode("utf-16"), "line 1: not UTF-8"),
        (WORLD.encode("latin-1"), "line 7: not UTF-8"),
        (" \n", "is empty"),
        (real.MISTRAL.read_bytes()[:999], "parsing"),
    ],
    ids=lambda value: repr(value[-20:]),
)
def test_a_fault_is_reported_with_its_place(cls, tmp_path, content, cause):
    with pytest.raises(ValueError, match=f"VOCAB.TXT.*{cause}"):
        cls.from_vocab_file(write(tmp_path, content))


def test_sentencepiece(cls):
    tokenizer = cls.from_vocab_file(real.MISTRAL)
    reference = sentencepiece.SentencePieceProcessor(str(real.MISTRAL))
    assert (len(tokenizer), tokenizer.bos_token_id, tokenizer.eos_token_id) == (32_000, 1, 2)
    for text in "Hello world", "go", "🦩":
        assert tokenizer.encode(text) == reference.encode(text)
    assert reference.decode(tokenizer(real.samples()).input_ids) == real.samples()


def test_sentencepiece_with_a_normalizer(cls, tmp_path):
    lines = real.text("prose").splitlines()
    with (tmp_path / "s.model").open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(lines), model_writer=file, vocab_size=500, minloglevel=2
        )
    reference = sentencepiece.SentencePieceProcessor(str(tmp_path / "s.model"))
    tokenizer, text = cls.from_vocab_file(tmp_path / "s.model"), "  the ﬁrst \t ｖａｌｕｅ  "
    assert (
        tokenizer.decode(tokenizer.encode(text))
        == reference.decode(reference.encode(text))
        == "the first value"
    )


@pytest.mark.parametrize("name", ["gpt2", "t5", "bert"])
def test_tokenizer_json_of_a_source_and_of_its_mock(cls, name, tmp_path):
    mock = GreedyTokenizerFast.mock_tokenizer(real.source(name))
    real.source(name).backend_tokenizer.save(f"{tmp_path}/source.json")
    mock.save_pretrained(tmp_path)
    for file in "source.json", "tokenizer.json":
        assert (
            cls.from_vocab_file(tmp_path / file)(real.samples()).input_ids
            == mock(real.samples()).input_ids
        )


def test_tekken():
    tokenizer = GreedyTokenizerFast.from_vocab_file(real.TEKKEN)
    assert len(tokenizer) == 131_072
    assert tokenizer.encode("Hello world") == real.source("tekken").encode("Hello world")


@pytest.mark.parametrize("saved_by", ["slow", "fast"])
def test_folders_saved_by_the_original(cls, tmp_path, saved_by):
    vocab = ["<unk>", "<s>", *BYTE_TOKENS, "hello", "Ġ", "A"]
    sep = len(vocab) + (saved_by == "slow")  # its slow class leaves a gap
    added = {0: ("<unk>", True), 1: ("<s>", True), sep: ("<sep>", False)}
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip"], False)
    added = {
        i: {"content": t, "special": s, "normalized": not s, **flags} for i, (t, s) in added.items()
    }
    config = {
        "add_bos_token": True,
        "added_tokens_decoder": added,
        "auto_map": {"AutoTokenizer": ["greedy_tokenizer.GreedyTokenizer", None]},
        "bos_token": "<s>",
        "unk_token": "<unk>",
        "tokenizer_class": "GreedyTokenizer",
    }
    if saved_by == "fast":
        config["vocab"] = {token: vocab.index(token) for token in sorted(vocab)}
        template = GreedyTokenizerFast(vocab=vocab, bos_token="<s>", add_bos_token=True)
        document = {
            "added_tokens": [{"id": i, **token} for i, token in added.items()],
            "post_processor": json.loads(template.backend_tokenizer.to_str())["post_processor"],
            "decoder": {"type": "ByteFallback"},
            "model": {
                "type": "GreedyTokenizer",
                "vocab": vocab,
                "unk_token_id": 0,
                "byte_fallback": True,
            },
        }
        write(tmp_path, json.dumps(document), "tokenizer.json")
    write(tmp_path, json.dumps(vocab + ["<sep>"] * (saved_by == "fast")), "vocab.json")
    write(tmp_path, json.dumps(config), "tokenizer_config.json")
    write(tmp_path, "raise SystemExit('this must not run')", "greedy_tokenizer.py")

    tokenizer = cls.from_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path / "again")
    again = GreedyTokenizerFast.from_pretrained(tmp_path / "again")
    text, expected = "hello<sep>AĠ ", [1, 258, sep, 260, 259, 34]
    assert (
        tokenizer.encode(text)
        == again.encode(text)
        == again.backend_tokenizer.encode(text).ids
        == expected
    )
    assert len(tokenizer) == len(again) == sep + 1
