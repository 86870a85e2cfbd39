"""Saves each vocabulary in the forms that the contenders load."""

import json
import shutil
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import transformers

from greedy_tokenizer import GreedyTokenizerFast

HUB = {
    "gpt2": "openai-community/gpt2",
    "t5": "google-t5/t5-small",
    "xlm-r": "FacebookAI/xlm-roberta-base",
    "bert": "google-bert/bert-base-uncased",
    "mbert": "google-bert/bert-base-multilingual-cased",
}
IN_WORDS = " in words"


def _source(name: str, folder: Path) -> Any:
    if name in HUB:
        return transformers.AutoTokenizer.from_pretrained(HUB[name])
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
    definition = greedy._definition
    tokens = [
        b"" if i in definition.added else data
        for i, data in enumerate(definition.vocabulary.token_bytes)
    ]
    (folder / "bytes.json").write_text(json.dumps([token.hex() for token in tokens]))
    return folder
