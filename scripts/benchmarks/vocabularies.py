"""Saves each vocabulary in the forms that the contenders load."""

import json
import shutil
from functools import cache
from importlib.resources import files
from pathlib import Path
from pydoc_data.topics import topics
from typing import Any

import transformers
from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers

from greedy_tokenizer import GreedyTokenizerFast

HUB = {
    "gpt2": "openai-community/gpt2",
    "roberta": "FacebookAI/roberta-base",
    "t5": "google-t5/t5-small",
    "xlm-r": "FacebookAI/xlm-roberta-base",
    "bert": "google-bert/bert-base-uncased",
    "mbert": "google-bert/bert-base-multilingual-cased",
}
IN_WORDS = " in words"


def _trained(name: str) -> Any:
    """A small source of this family, trained on Python's own help texts."""
    options = {"vocab_size": 8000, "special_tokens": ["<unk>"], "show_progress": False}
    if name == "wordlevel":
        backend = Tokenizer(models.WordLevel(unk_token="<unk>"))
        backend.pre_tokenizer = pre_tokenizers.Whitespace()
        trainer = trainers.WordLevelTrainer(**options)
    else:
        backend = Tokenizer(models.BPE(unk_token="<unk>", end_of_word_suffix="</w>"))
        spaces = normalizers.Replace(Regex(r"\s+"), " ")
        backend.normalizer = normalizers.Sequence(
            [normalizers.NFC(), spaces, normalizers.Lowercase()]
        )
        words = Regex(r"'s|'t|'re|'ve|'m|'ll|'d|[\p{L}]+|[\p{N}]|[^\s\p{L}\p{N}]+")
        split = pre_tokenizers.Split(words, "removed", invert=True)
        backend.pre_tokenizer = pre_tokenizers.Sequence([split, pre_tokenizers.ByteLevel(False)])
        backend.decoder = decoders.ByteLevel()
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        trainer = trainers.BpeTrainer(
            end_of_word_suffix="</w>", initial_alphabet=alphabet, **options
        )
    backend.train_from_iterator(topics.values(), trainer)
    return transformers.PreTrainedTokenizerFast(tokenizer_object=backend, unk_token="<unk>")


def _source(name: str, folder: Path) -> Any:
    if name in HUB:
        return transformers.AutoTokenizer.from_pretrained(HUB[name])
    if name in ("clip", "wordlevel"):
        return _trained(name)
    data = files("mistral_common") / "data"
    if name == "mistral":
        shutil.copy(str(data / "tokenizer.model.v1"), folder / "tokenizer.model")
        return transformers.LlamaTokenizer.from_pretrained(folder)
    shutil.copy(str(data / "tekken_240718.json"), folder / "tekken.json")
    return transformers.PreTrainedTokenizerFast.from_pretrained(folder)


@cache
def saved(name: str, scratch: Path) -> Path:
    folder = scratch / name
    folder.mkdir()
    if name == "world":
        greedy = GreedyTokenizerFast.from_vocab_file(
            str(files("rwkv") / "rwkv_vocab_v20230424.txt")
        )
    else:
        source = _source(name.removesuffix(IN_WORDS), folder)
        source.add_special_tokens({"pad_token": source.pad_token or source.eos_token or "<pad>"})
        source.save_pretrained(folder / "source")
        greedy = GreedyTokenizerFast.mock_tokenizer(
            source, keep_word_boundaries=name.endswith(IN_WORDS)
        )
        greedy.add_bos_token = False  # so that all contenders give the text's ids alone
    greedy.save_pretrained(folder / "greedy")
    definition = greedy.engine.definition
    tokens = [
        b"" if i in definition.added else data
        for i, data in enumerate(definition.vocabulary.token_bytes)
    ]
    (folder / "bytes.json").write_text(json.dumps([token.hex() for token in tokens]))
    return folder
