import base64
import json

import pytest
import real
from mistral_common.tokens.tokenizers.tekken import Tekkenizer
from sentencepiece import SentencePieceProcessor

from greedy_tokenizer.opening.tokenizer import open_as_is, open_greedy

TEXT = " Use the callbacks  <s> [INST] 你好 🦩\r\n"


def ids_of(path):
    return open_as_is(str(path))([TEXT], add_special_tokens=False)["input_ids"][0]


@pytest.fixture
def files(tmp_path):
    backend = real.source("gpt2").backend_tokenizer
    backend.save(str(tmp_path / "tokenizer.json"))
    backend.model.save(str(tmp_path))
    ranks = [b"%s %d\n" % (base64.b64encode(bytes([byte])), byte) for byte in range(256)]
    (tmp_path / "bytes.tiktoken").write_bytes(b"".join(ranks))
    return tmp_path


def test_a_whole_tokenizer_keeps_its_own_ids(files):
    assert ids_of(real.MISTRAL) == SentencePieceProcessor(str(real.MISTRAL)).encode(TEXT)
    assert ids_of(real.TEKKEN) == Tekkenizer.from_file(real.TEKKEN).encode(TEXT, False, False)
    assert ids_of(files / "tokenizer.json") == ids_of(real.GPT2) == real.source("gpt2").encode(TEXT)


def test_a_files_truncation_cuts_nothing(files):
    document = json.loads((files / "tokenizer.json").read_bytes())
    document["truncation"] = {"max_length": 2, "strategy": "LongestFirst", "stride": 0}
    (files / "short.json").write_text(json.dumps(document), "utf-8-sig")
    assert ids_of(files / "short.json") == real.source("gpt2").encode(TEXT)


@pytest.mark.parametrize("name", ["bytes.tiktoken", "vocab.json"])
def test_half_of_a_bpe_tokenizer_gives_no_ids(files, name):
    with pytest.raises(ValueError, match=r"only the vocabulary.*greedy-tokenizer mock"):
        open_as_is(str(files / name))


@pytest.mark.parametrize(
    "name", [real.GPT2, real.MISTRAL, "tokenizer.json", "bytes.tiktoken", "vocab.json"]
)
def test_encode_and_export_refuse_what_is_not_greedy(command, files, monkeypatch, name):
    monkeypatch.chdir(files)
    (files / "a.txt").write_text("text")
    for arguments in ["encode", name, "a.txt", "--output"], ["export", name, "--to", "gguf"]:
        assert "greedy-tokenizer mock" in command(*arguments, "out").error
    assert not list(files.glob("out*"))


def test_word_piece_is_greedy_as_it_is():
    assert open_greedy(real.HUB["bert"], None, False).encode(TEXT) == real.source("bert").encode(
        TEXT
    )
