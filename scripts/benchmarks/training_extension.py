"""Extending a vocabulary, beside adding as many tokens of a BPE that was trained on the same text.

    python -m benchmarks.training_extension FILE... [--model]

It prints tokens on unseen text as a share of the base's. `--model` adds SmolLM2's bits per byte
before any training, with each way to start the new embeddings.
"""

import argparse
import copy
from collections.abc import Iterator
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Any

from tokenizers import Regex, Tokenizer, models, pre_tokenizers, trainers

from greedy_tokenizer import GreedyTokenizerFast
from greedy_tokenizer.definition.spelling import from_byte_level, to_byte_level
from greedy_tokenizer.training import extend_embeddings, train

from .training import split

NEW_TOKENS = 2000
SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
_GPT4_WORDS = (
    r"[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
_PASSAGES, _PASSAGE_CHARS = 20, 300


def bases() -> Iterator[tuple[str, Any]]:
    opened, mocked = GreedyTokenizerFast.from_vocab_file, GreedyTokenizerFast.from_other_pretrained
    yield "World", opened(str(files("rwkv") / "rwkv_vocab_v20230424.txt"))
    yield "Mistral", opened(str(files("mistral_common") / "data" / "tokenizer.model.v1"))
    yield "GPT-2", mocked("openai-community/gpt2")
    yield "SmolLM2, in words", mocked(SMOLLM2, {"keep_word_boundaries": True})


def bpe_tokens(texts: list[str]) -> list[bytes]:
    """In the order in which they were learned."""
    bpe = Tokenizer(models.BPE())
    bpe.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(_GPT4_WORDS), "isolated"),
            pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    bpe.train_from_iterator(texts, trainers.BpeTrainer(vocab_size=8000, show_progress=False))
    return [from_byte_level(bpe.id_to_token(i)) for i in range(bpe.get_vocab_size())]


def with_bpe_tokens(base: Any, candidates: list[bytes]) -> dict[str, Any]:
    """The first whole texts that the base lacks: as added tokens, and as part of its vocabulary."""
    definition = base.engine.definition
    texts = [data.decode() for data in candidates if data.decode(errors="ignore").encode() == data]
    new = [text for text in texts if definition.id_of_text(text) is None][:NEW_TOKENS]
    vocabulary = definition.vocabulary
    is_byte_level = vocabulary.spelling == "byte-level"
    names = [
        to_byte_level(t.encode()) if is_byte_level else t.replace(" ", definition.space)
        for t in new
    ]
    longer = replace(vocabulary, tokens=(*vocabulary.tokens, *names))
    peers = {"in the vocabulary": GreedyTokenizerFast(vocab=replace(definition, vocabulary=longer))}
    if is_byte_level:  # a SentencePiece mock refuses added tokens that start with a space
        peers["add_tokens"] = copy.deepcopy(base)
        peers["add_tokens"].add_tokens(new)
    return peers


def report_tokens(path: Path) -> None:
    seen, unseen = split(path)
    candidates = bpe_tokens(seen)
    for name, base in bases():
        extended = train(seen, len(base) + NEW_TOKENS, base=base)
        old, ours = (len(each.encode_arrays(unseen)[0]) for each in (base, extended))
        print(f"{path.stem}, {name}: ours {ours / old:.3f}")
        for way, peer in with_bpe_tokens(base, candidates).items():
            theirs = len(peer.encode_arrays(unseen)[0])
            print(f"    {way} {theirs / old:.3f}, so ours has {1 - ours / theirs:.1%} fewer")


def report_model(path: Path) -> None:
    from transformers import set_seed

    from greedy_tokenizer.comparing.model_quality import Scorer, load_model

    seen, unseen = split(path)
    text = "".join(unseen)
    starts = range(0, len(text), len(text) // _PASSAGES)[:_PASSAGES]
    passages = [text[start : start + _PASSAGE_CHARS] for start in starts]
    base = GreedyTokenizerFast.from_other_pretrained(SMOLLM2, {"keep_word_boundaries": True})
    extended = train(seen, len(base) + NEW_TOKENS, base=base)

    def report(name: str, tokenizer: Any) -> None:
        scorer = Scorer(model, len(tokenizer))
        bits = sum(scorer.bits(tokenizer.encode(passage)) for passage in passages)
        print(f"{path.stem}, {name}: {bits / len(''.join(passages).encode()):.3f} bits per byte")

    set_seed(0)
    model = load_model(SMOLLM2, False)
    report("the base", base)
    model.resize_token_embeddings(len(extended))
    report("transformers' resize", extended)
    extend_embeddings(model, base, extended)
    report("extend_embeddings", extended)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--model", action="store_true")
    args = parser.parse_args()
    for file in args.files:
        (report_model if args.model else report_tokens)(file)
