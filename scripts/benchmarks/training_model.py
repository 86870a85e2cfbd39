"""Trains one small transformer on BPE's ids and one on ours, and prints their bits per byte.

    cd scripts && python -m benchmarks.training_model FILE...

Both take the same number of steps, from the same weights, at the same places in the text.
"""

import argparse
import math
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from .training import TRAINERS, Encode, split

LAYERS, WIDTH, HEADS, CONTEXT, BATCH = 3, 128, 4, 128, 8
LEARNING_RATES = {"embedding": 0.1, "layers": 0.003, "output": 0.004}


def _normed(states: torch.Tensor) -> torch.Tensor:
    return F.rms_norm(states, states.shape[-1:])


class Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.heads, self.mix = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.up, self.down = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)
        speeds = torch.logspace(0, -3, WIDTH // HEADS // 2)
        self.turns = torch.exp(1j * torch.outer(torch.arange(CONTEXT), speeds))

    def _with_places(self, states: torch.Tensor) -> torch.Tensor:
        """Rotary position embedding."""
        points = torch.view_as_complex(_normed(states).unflatten(-1, (-1, 2)))
        return torch.view_as_real(points * self.turns).flatten(-2)

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        heads = self.heads(_normed(states)).unflatten(-1, (3, HEADS, -1))
        queries, keys, values = heads.permute(2, 0, 3, 1, 4)
        attended = F.scaled_dot_product_attention(
            self._with_places(queries), self._with_places(keys), values, is_causal=True
        )
        states = states + self.mix(attended.transpose(1, 2).flatten(2))
        return states + self.down(F.gelu(self.up(_normed(states))))


class Transformer(nn.Module):
    def __init__(self, vocab_size: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocab_size, WIDTH)
        self.layers = nn.Sequential(*(Layer() for _ in range(LAYERS)))
        self.output = nn.Linear(WIDTH, vocab_size)
        nn.init.zeros_(self.output.weight)

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        """The mean loss, in nats, on rows of `CONTEXT + 1` ids."""
        states = self.layers(_normed(self.embedding(windows[:, :-1])))
        return F.cross_entropy(self.output(_normed(states)).flatten(0, 1), windows[:, 1:].flatten())


def _fitted(documents: list[list[int]], vocab_size: int, tokens: int, seed: int) -> Transformer:
    torch.manual_seed(seed)
    model, steps = Transformer(vocab_size), tokens // (BATCH * CONTEXT)
    groups = [
        {"params": getattr(model, part).parameters(), "lr": rate}
        for part, rate in LEARNING_RATES.items()
    ]
    optimizer = torch.optim.Adam(groups, betas=(0.9, 0.99), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min(20 * (step + 1) / steps, 1 - step / steps)
    )
    ids = torch.from_numpy(np.concatenate(documents))
    bounds = np.cumsum([0, *map(len, documents)])
    # Places count in documents, so they mean the same text under any vocabulary.
    places = np.random.default_rng(seed).uniform(0, len(documents), (steps, BATCH))
    starts = np.interp(places, np.arange(len(bounds)), bounds).astype(int)
    windows = ids.unfold(0, CONTEXT + 1, 1)
    for batch in starts.clip(max=len(windows) - 1):
        model(windows[batch]).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    return model


def bits_per_byte(
    encode: Encode, seen: list[str], unseen: list[str], vocab_size: int, tokens: int, seed: int
) -> float:
    model = _fitted(list(map(encode, seen)), vocab_size, tokens, seed)
    ids = torch.from_numpy(np.concatenate(list(map(encode, unseen))))
    windows = ids.unfold(0, CONTEXT + 1, CONTEXT)
    with torch.no_grad():
        nats = sum(model(batch).item() * len(batch) for batch in windows.split(BATCH))
    return float(nats / len(windows) * len(ids) / math.log(2) / len("".join(unseen).encode()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="UTF-8 text")
    parser.add_argument("--trainers", nargs="+", choices=TRAINERS, default=["rustbpe", "ours"])
    parser.add_argument("--vocab-size", type=int, default=8192)
    parser.add_argument("--tokens", type=int, default=1_500_000, help="to train the model on")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    parts = list(map(split, args.files))
    seen, unseen = ([text for part in parts for text in part[side]] for side in (0, 1))
    for name in args.trainers:
        encode = TRAINERS[name](seen, args.vocab_size)()
        bits = bits_per_byte(encode, seen, unseen, args.vocab_size, args.tokens, args.seed)
        print(f"{name}: {bits:.4f} bits per byte", flush=True)


if __name__ == "__main__":
    main()
