"""How often distilgpt2 goes on rightly from a random cut of a text, with and without healing.

python -m benchmarks.training_completion FILE... [--cuts N]
"""

import argparse
import random
from collections.abc import Callable
from pathlib import Path
from typing import Any

from transformers import AutoModelForCausalLM, AutoTokenizer

from greedy_tokenizer import GreedyTokenizerFast, complete

MODEL = "distilbert/distilgpt2"
_PROMPT_CHARS = 200
_GREEDY: dict[str, Any] = {"max_new_tokens": 2, "do_sample": False, "pad_token_id": 50256}


def contenders() -> dict[str, Callable[[str], str]]:
    """Each gives a prompt with what the model wrote after it."""
    model = AutoModelForCausalLM.from_pretrained(MODEL)
    source = AutoTokenizer.from_pretrained(MODEL, pad_token="<|endoftext|>")
    mock = GreedyTokenizerFast.mock_tokenizer(source)
    in_words = GreedyTokenizerFast.mock_tokenizer(source, keep_word_boundaries=True)

    def generated(tokenizer: Any, prompt: str, /, **options: Any) -> str:
        ids = tokenizer(prompt, return_tensors="pt").input_ids
        return tokenizer.decode(model.generate(ids, **_GREEDY, **options)[0])

    return {
        "no healing, GPT-2's tokenizer": lambda prompt: generated(source, prompt),
        "no healing, the mock": lambda prompt: generated(mock, prompt),
        "token_healing=True": lambda p: generated(source, p, token_healing=True, tokenizer=source),
        "complete": lambda prompt: f"{prompt}{complete(model, mock, prompt, **_GREEDY)}",
        "complete, in words": lambda p: f"{p}{complete(model, in_words, p, **_GREEDY)}",
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--cuts", type=int, default=200)
    args, ways = parser.parse_args(), contenders()
    for path in args.files:
        text = path.read_text("utf-8")
        cuts = random.Random(0).sample(range(_PROMPT_CHARS, len(text) - 2), args.cuts)
        # `token_healing` strips a prompt, which should count against it only at the end.
        prompts = [text[cut - _PROMPT_CHARS : cut].lstrip() or "\n" for cut in cuts]
        for name, write in ways.items():
            rows = [
                (write(p), p, text[cut : cut + 2]) for p, cut in zip(prompts, cuts, strict=True)
            ]
            one, two = (
                sum(written.startswith(prompt + right[:size]) for written, prompt, right in rows)
                for size in (1, 2)
            )
            shares = f"next character {one / len(cuts):.1%}, next two {two / len(cuts):.1%}"
            print(f"{path.stem}, {name}: {shares}", flush=True)
