"""One contender in a process of its own, timing calls on request.

It runs in the peers' environments too, so it imports nothing until a contender needs it.
"""

import gc
import json
import random
import re
import sys
import time
import zlib
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

DOCUMENT_CHARS, SHORT_CHARS, SHORT_CALLS = 2000, 80, 3000
CHAT = (
    "{% for m in messages %}<|user|>{{ m.role }}\n{% generation %}{{ m.content }}"
    "{% endgeneration %}<|end|>\n{% endfor %}"
)
_CHAT_TASKS = "chat", "assistant masks", "batch masks"
# These start from a tokenizer that is loaded anew, and has seen nothing of their text.
_UNSEEN_TASKS = "first pass", "warmed", "rows", "scattered", "marks"
ARRAY_TASKS = "first pass", "warmed", "rows", "arrays", "one text"
ROW_BYTES, HARD_CALLS = 40, 10


def chopped(text: str, size: int) -> list[str]:
    return [text[at : at + size] for at in range(0, len(text), size)]


def rows_in(text: str) -> list[str]:
    """Of about `ROW_BYTES` each."""
    return chopped(text, round(ROW_BYTES * len(text) / len(text.encode())))


def hard_texts(task: str, seed: int) -> list[str]:
    """1,000 characters that lie far apart in Unicode, or 1,000 letters with four marks each."""
    rng = random.Random(seed)
    pages = [first for first in range(0x400, 0x400 * 1003, 0x400) if not 0xD800 <= first < 0xE000]
    marks = [*map(chr, range(0x300, 0x370))]

    def part(page: int) -> str:
        if task == "scattered":
            return chr(page + rng.randrange(0x400))
        return rng.choice(["a", "e", " t"]) + "".join(rng.choices(marks, k=4))

    return ["".join(map(part, pages)) for _ in range(HARD_CALLS)]


def memory(field: str) -> int:
    match = re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())
    assert match
    return int(match[1]) * 1024


def measure(call: Callable[[], Any]) -> tuple[Any, float, int]:
    """The result, the seconds, and how far the process's memory rose."""
    gc.collect()
    Path("/proc/self/clear_refs").write_text("5")
    before, start = memory("VmRSS"), time.perf_counter()
    result = call()
    return result, time.perf_counter() - start, memory("VmHWM") - before


def load(kind: str, folder: str) -> Any:
    if kind in ("fast", "slow"):
        import greedy_tokenizer

        cls = (
            greedy_tokenizer.GreedyTokenizerFast
            if kind == "fast"
            else greedy_tokenizer.GreedyTokenizer
        )
        return cls.from_pretrained(f"{folder}/greedy")
    if kind in ("source", "backend", "gigatoken", "as_hf"):
        from transformers import AutoTokenizer

        path = f"{folder}/{'greedy' if kind == 'backend' else 'source'}"
        stock = AutoTokenizer.from_pretrained(path, trust_remote_code=False)
        if kind in ("source", "backend"):
            return stock
        import gigatoken

        return gigatoken.Tokenizer(stock).as_hf() if kind == "as_hf" else gigatoken.Tokenizer(stock)
    if kind == "tokenizers 1":
        from tokenizers import Tokenizer

        return Tokenizer.from_file(f"{folder}/source/tokenizer.json").compile()
    if kind == "fastokens":
        import fastokens

        return fastokens.Tokenizer.from_file(f"{folder}/source/tokenizer.json")
    if kind == "pyrwkv":
        from pyrwkv_tokenizer import RWKVTokenizer

        return RWKVTokenizer()
    tokens = [bytes.fromhex(token) for token in json.loads(Path(folder, "bytes.json").read_text())]
    return load_sam(tokens) if kind == "general-sam" else load_gt(tokens)


def load_sam(tokens: list[bytes]) -> Any:
    import general_sam

    trie, nodes = general_sam.build_trie_from_bytes(tokens)
    matcher = general_sam.GreedyTokenizer.from_sam_and_trie(
        general_sam.GeneralSam.from_trie(trie), trie
    )
    return matcher, dict(zip(nodes, range(len(nodes)), strict=True))


def load_gt(tokens: list[bytes]) -> Any:
    from tokenizers import Tokenizer, models
    from transformers import PreTrainedTokenizerFast

    def spell(token_id: int, data: bytes) -> str:
        # It has no spelling for several bytes that are not UTF-8, so it goes without those tokens.
        text = data.decode(errors="ignore")
        if data and text.encode() == data:
            return text
        return f"<0x{data[0]:02X}>" if len(data) == 1 else f"\ufdd0{token_id}"

    vocab = [spell(*entry) for entry in enumerate(tokens)]
    backend = Tokenizer(models.GreedyTokenizer(vocab=vocab, unk_token_id=0, byte_fallback=True))
    names = ["input_ids", "attention_mask"]
    return PreTrainedTokenizerFast(
        tokenizer_object=backend, pad_token="<pad>", model_input_names=names
    )


def batch_call(kind: str, tok: Any, docs: list[str]) -> Callable[[], Any]:
    if kind == "general-sam":
        return lambda: [tok[0].tokenize_bytes(doc.encode()) for doc in docs]
    return lambda: tok(docs, add_special_tokens=False)


def decoding_call(kind: str, tok: Any, task: str, docs: list[str]) -> Callable[[], Any]:
    """gigatoken gets the array type that it reads in place, and its bytes are made a string."""
    is_gigatoken = kind == "gigatoken"
    rows = tok.encode_batch_list(docs) if is_gigatoken else tok(docs).input_ids
    decode = (lambda ids: tok.decode(ids).decode(errors="replace")) if is_gigatoken else tok.decode
    if task == "batch_decode":
        return (lambda: list(map(decode, rows))) if is_gigatoken else lambda: tok.batch_decode(rows)
    ids: Any = list(chain.from_iterable(rows))
    if task == "decode one":
        return lambda: list(map(decode, ids[:SHORT_CALLS]))
    ids = np.array(ids, np.uint32 if is_gigatoken else np.int64)
    if task == "decode tensor" and not is_gigatoken:
        import torch

        ids = torch.from_numpy(ids)
    return lambda: decode(ids)


def prepare(kind: str, tok: Any, task: str, text: str, prefix: str) -> Callable[[], Any]:
    """The call to time. Its strings are new, so that none has a cached UTF-8 form."""
    docs = chopped(text, DOCUMENT_CHARS)
    if prefix and kind in ("gt", "general-sam"):  # which have no prefix-space rule
        docs = [doc if doc.startswith(prefix) else prefix + doc for doc in docs]
    short = chopped(text, SHORT_CHARS)
    if task in ("scattered", "marks"):
        hard = hard_texts(task, seed=len(text))
        return lambda: [tok(each, return_offsets_mapping=task == "marks") for each in hard]
    if task in ARRAY_TASKS:
        texts = [text] if task == "one text" else rows_in(text) if task == "rows" else docs
        if task == "rows" and kind == "fast":
            import pyarrow as pa

            texts = pa.array(texts)
        method = {"fast": "encode_arrays", "fastokens": "encode_batch_flat"}.get(
            kind, "encode_batch"
        )
        bare = {"add_special_tokens": False} if kind in ("fast", "tokenizers 1") else {}
        return lambda: getattr(tok, method)(texts, **bare)
    if task == "id lists":
        if kind == "fastokens":
            return lambda: [row.ids for row in tok.encode_batch(docs)]
        return lambda: tok(docs, return_attention_mask=False)
    if task == "word ids":
        return lambda: list(map(tok(docs).word_ids, range(len(docs))))
    if "decode" in task:
        return decoding_call(kind, tok, task, docs)
    if task in _CHAT_TASKS:
        turns = [
            {"role": "user", "content": doc[at : at + 250]}
            for doc in (docs if task == "batch masks" else docs[:150])
            for at in range(0, 2000, 250)
        ]
        options = {
            "chat_template": CHAT,
            "return_dict": True,
            "return_assistant_tokens_mask": task != "chat",
        }
        chats = [turns[at : at + 8] for at in range(0, len(turns), 8)]
        if task == "batch masks":
            return lambda: tok.apply_chat_template(chats, **options)
        return lambda: [tok.apply_chat_template(chat, **options) for chat in chats]
    if task == "dense":
        dense = ["<|end|>".join(chopped(doc, 20)) for doc in docs]
        return lambda: tok(dense)
    windows = {"truncation": True, "max_length": 128}
    return {
        "batch": batch_call(kind, tok, docs),
        "short batch": lambda: tok(short),
        "np": lambda: tok(docs, padding=True, return_tensors="np"),
        "pt": lambda: tok(docs, padding=True, return_tensors="pt"),
        "offsets": lambda: tok(docs, return_offsets_mapping=True),
        "call": lambda: [tok(line) for line in short[:SHORT_CALLS]],
        "held call": lambda: [tok(line) for line in short[:SHORT_CALLS]],
        "encode": lambda: [tok.encode(line) for line in short[:SHORT_CALLS]],
        "call with options": lambda: [tok(line, **windows) for line in short[:SHORT_CALLS]],
        "call with offsets": lambda: [
            tok(line, return_offsets_mapping=True) for line in short[:SHORT_CALLS]
        ],
        "pairs": lambda: tok(docs[:-1], docs[1:], truncation=True, max_length=512),
        "truncation": lambda: tok(docs, **windows),
        "overflow": lambda: tok(docs, stride=32, return_overflowing_tokens=True, **windows),
    }[task]


def digests(kind: str, tok: Any, result: Any) -> list[int]:
    """Of each document's ids."""
    rows: Any
    if kind == "general-sam":
        rows = [[tok[1][node] for node, _ in row] for row in result]
    elif kind == "tokenizers 1":
        rows = [list(row.ids) for row in result]
    elif isinstance(result, tuple):
        rows = np.split(result[0], result[1][1:-1])
    else:
        rows = result if isinstance(result, list) else result["input_ids"]
    return [zlib.crc32(np.array(row, np.int64).tobytes()) for row in rows]


def comparable(result: Any) -> Any:
    if hasattr(result, "keys"):
        return {name: comparable(value) for name, value in result.items()}
    if isinstance(result, list) and result and hasattr(result[0], "keys"):
        return list(map(comparable, result))
    return result.tolist() if hasattr(result, "tolist") else result


def ready(kind: str, folder: str, edit: str) -> Any:
    tok = load(kind, folder)
    if edit == "chat":
        tok.add_tokens(["<|user|>", "<|end|>"], special_tokens=True)
    if edit == "held":
        tok.add_tokens([f"<extra {number}>" for number in range(20_000)])
        tok.held = tok.backend_tokenizer
    return tok


def forget_text() -> None:
    """Our tables of characters fill with use, and outlive the tokenizer."""
    for module, cached in ("respelling", "_shared_respeller"), ("splitting", "_machine"):
        if found := sys.modules.get(f"greedy_tokenizer.kernel.{module}"):
            getattr(found, cached).cache_clear()


def main(kind: str, folder: str, prefix: str) -> None:
    loaded: dict[tuple[str, str], Any] = {}
    edits = dict.fromkeys([*_CHAT_TASKS, "dense"], "chat") | {"held call": "held"}

    def tokenizer(kind: str, task: str) -> Any:
        if (key := (kind, edits.get(task, ""))) not in loaded:
            loaded[key] = ready(kind, folder, key[1])
        return loaded[key]

    for line in sys.stdin:
        task, path, size, first_round = json.loads(line)
        data = Path(path).read_bytes()
        text = data[:size].decode(errors="ignore")
        if task in _UNSEEN_TASKS:
            loaded.clear()
            forget_text()
        tok = tokenizer(kind, task)
        warm_up = "warm up " * 40_000 if task in _UNSEEN_TASKS else text[:20_000]
        if task in ("warmed", "arrays"):
            warm_up = data[size : 2 * size].decode(errors="ignore") if task == "warmed" else text
        prepare(kind, tok, task, warm_up, prefix)()
        result, seconds, peak = measure(prepare(kind, tok, task, text, prefix))
        reply: dict[str, Any] = {"seconds": seconds, "peak": peak}
        if first_round and task in ("batch", "arrays", "first pass", "warmed"):
            if kind in ("fast", "slow", "backend", "gt", "general-sam", "pyrwkv", "tokenizers 1"):
                reply["digest"] = digests(kind, tok, result)
        elif first_round and kind == "fast" and task == "rows":
            rows = rows_in(text)[:20_000]
            expected = digests("backend", None, batch_call("", tokenizer("backend", task), rows)())
            assert digests(kind, tok, result)[: len(rows)] == expected, "rows have other ids"
        elif first_round and kind == "fast" and task not in ("one text", "word ids"):
            pair = [(each, tokenizer(each, task)) for each in ("fast", "backend")]
            ours, stock = (
                comparable(prepare(k, t, task, text[:30_000], prefix)()) for k, t in pair
            )
            # The stock decoder spoils good bytes beside a bad one, so decoding is checked by tests.
            assert ours == stock or "decode" in task, f"{task} differs from the stock backend"
        del result
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
