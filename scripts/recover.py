"""Fine-tunes a causal model on your text, so that it gets used to a greedy tokenizer.

That is its mock, or a mock that `train --base` has extended. The script trains LoRA adapters and
the new tokens' embeddings, merges them, and saves the model and the tokenizer in OUT_DIR.
"""

import argparse
import heapq
import math
import random
import re
import sys
from collections import Counter
from itertools import pairwise
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from torch.nn.utils.rnn import pad_sequence
from transformers import Trainer, TrainingArguments, set_seed

from greedy_tokenizer import GreedyTokenizerFast, extend_embeddings
from greedy_tokenizer.comparing.model_quality import Scorer, load_model
from greedy_tokenizer.corpus.documents import read_documents
from greedy_tokenizer.opening.tokenizer import open_greedy, open_source
from greedy_tokenizer.support.terminal import one_line

SEED = 0


def parse_arguments(argv: list[str] | None) -> argparse.Namespace:
    def count(text: str) -> int:
        if int(text) < 1:
            raise argparse.ArgumentTypeError(f"{text} is less than 1")
        return int(text)

    parser = argparse.ArgumentParser(description=__doc__)
    add, by_default = parser.add_argument, " (default: %(default)s)"
    add("model", metavar="MODEL", help="a Hub id or a folder")
    add("out_dir", metavar="OUT_DIR", type=Path, help="a new or empty folder")
    add("inputs", metavar="INPUT", nargs="+", help="files, folders or globs, as for `encode`")
    add("--column", default="text", help="the field with the text" + by_default)
    add("--skip-bad-rows", action="store_true", help="as for `encode`")
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--keep-word-boundaries", action="store_true", help="as for `mock`")
    which.add_argument(
        "--mock", metavar="FOLDER", help="a mock of MODEL's tokenizer, extended or not"
    )
    add("--control", action="store_true", help="the same run with MODEL's own tokenizer")
    add("--steps", type=count, default=1000, help="fewer if the text runs out" + by_default)
    add("--batch-size", type=count, default=4, help="passages in a step" + by_default)
    add("--passage-chars", type=count, default=1000, help="their length" + by_default)
    add("--candidates", type=count, default=20, help="passages to pick each from" + by_default)
    add("--held-out", type=count, default=80, help="passages to measure on" + by_default)
    add("--learning-rate", type=float, default=1e-3, help="at its peak" + by_default)
    add("--trust-remote-code", action="store_true", help="let MODEL run its own code")
    return parser.parse_args(argv)


def sample_passages(args: argparse.Namespace, count: int) -> list[str]:
    """From all over the inputs, in random order. They end with a word where they can."""
    passage = re.compile(rf".{{1,{args.passage_chars}}}(?=\s|$)|.{{1,{args.passage_chars}}}", re.S)
    _, batches = read_documents(args.inputs, args.column, skip_bad_rows=args.skip_bad_rows)
    texts = (text for batch in batches for text in batch.texts.strings())
    passages = (found for text in texts for found in passage.findall(text) if not found.isspace())
    draw = random.Random(SEED).random
    return heapq.nsmallest(count, passages, key=lambda _: draw())


def most_instructive(passages: list[str], count: int, source: Any, mock: Any) -> list[str]:
    """Picks `count` passages, each the best of its share of the candidates.

    The best has most of the pairs of neighbouring tokens that only the mock gives. A pair counts
    for more if it is common, and for less each time that a picked passage has it.
    """

    def pairs(tokenizer: Any, passage: str) -> set[tuple[int, int]]:
        return set(pairwise(ids_of(tokenizer, passage)))

    new_pairs = [tuple(pairs(mock, passage) - pairs(source, passage)) for passage in passages]
    counts = Counter(pair for own in new_pairs for pair in own)
    worth = {pair: math.log(times) for pair, times in counts.items()}
    chosen = []
    for first in range(min(count, len(passages))):
        rivals = range(first, len(passages), count)
        best = max(rivals, key=lambda n: sum(worth[pair] for pair in new_pairs[n]))
        chosen.append(passages[best])
        for pair in new_pairs[best]:
            worth[pair] /= 2
    return chosen


def ids_of(tokenizer: Any, passage: str) -> list[int]:
    return tokenizer.encode(passage, add_special_tokens=False, verbose=False)


def padded(rows: list[list[int]]) -> dict[str, torch.Tensor]:
    """A batch that is padded on the right, where a causal model needs no attention mask."""
    labels = pad_sequence(list(map(torch.tensor, rows)), batch_first=True, padding_value=-100)
    return {"input_ids": labels.clamp(min=0), "labels": labels}


def rows_to_train(model: Any, new_ids: list[int]) -> dict[str, list[int]]:
    """By module. PEFT itself keeps a tied output layer in step with the embeddings."""
    embeddings, head = model.get_input_embeddings(), model.get_output_embeddings()
    tables = [embeddings] if head.weight is embeddings.weight else [embeddings, head]
    return {name: new_ids for name, module in model.named_modules() if module in tables}


def fine_tune(
    model: Any, rows: list[list[int]], new_ids: list[int], args: argparse.Namespace
) -> Any:
    set_seed(SEED)
    adapters = LoraConfig(
        task_type="CAUSAL_LM",
        target_modules="all-linear",
        r=16,
        lora_alpha=32,
        trainable_token_indices=rows_to_train(model, new_ids) if new_ids else None,
    )
    adapted = get_peft_model(model, adapters)
    settings = TrainingArguments(
        args.out_dir,
        num_train_epochs=1,
        per_device_train_batch_size=args.batch_size,
        learning_rate=args.learning_rate,
        warmup_steps=len(rows) // args.batch_size // 20,
        logging_steps=0.1,
        dataloader_pin_memory=torch.cuda.is_available(),
        remove_unused_columns=False,
        save_strategy="no",
        report_to=[],
        seed=SEED,
    )
    Trainer(adapted, settings, data_collator=padded, train_dataset=rows).train()
    return adapted.merge_and_unload()


def recover(args: argparse.Namespace) -> None:
    if args.out_dir.exists() and any(args.out_dir.iterdir()):
        raise FileExistsError(f"{args.out_dir} is not empty. Choose another folder.")
    wanted = args.steps * args.batch_size
    passages = sample_passages(args, args.held_out + wanted * args.candidates)
    if len(passages) < 2:
        raise ValueError("the inputs have too little text: it takes two passages at least")
    cut = min(args.held_out, math.ceil(len(passages) / 5))
    held_out, pool = passages[:cut], passages[cut:]

    source = open_source(args.model, None, args.trust_remote_code)
    if args.mock:
        mock = open_greedy(args.mock, None, args.trust_remote_code)
        ids = ids_of(source, "".join(held_out))
        if len(mock) < len(source) or mock.decode(ids) != source.decode(ids):
            raise ValueError(f"{args.mock} is not a mock of the tokenizer of {args.model}")
    else:
        mock = GreedyTokenizerFast.mock_tokenizer(
            source, keep_word_boundaries=args.keep_word_boundaries
        )
    tokenizer = source if args.control else mock
    model = load_model(args.model, args.trust_remote_code)
    if new_ids := list(range(len(source), len(tokenizer))):
        extend_embeddings(model, source, tokenizer)
    scorer = Scorer(model, len(tokenizer))

    def report(when: str) -> None:
        bits = sum(scorer.bits(ids_of(tokenizer, passage)) for passage in held_out)
        size = len("".join(held_out).encode())
        print(f"{when}: {bits / size:.4f} bits per byte on {size:,} held-out bytes", flush=True)

    chosen = most_instructive(pool, wanted, source, mock)
    rows = [[scorer.start_id, *ids_of(tokenizer, passage)[: scorer.window]] for passage in chosen]
    report("Before")
    model = fine_tune(model, rows, new_ids, args)
    model.save_pretrained(args.out_dir)
    tokenizer.save_pretrained(args.out_dir)
    report(f"After {sum(map(len, rows)):,} tokens")


def main(argv: list[str] | None = None) -> None:
    try:
        recover(parse_arguments(argv))
    except (OSError, ValueError) as error:
        sys.exit(f"recover.py: error: {one_line(error)}")


if __name__ == "__main__":
    main()
