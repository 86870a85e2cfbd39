"""Bits per byte under a causal model. Unlike perplexity, it compares across tokenizations."""

import math

try:
    import torch
except ImportError as error:
    raise ImportError("--model needs PyTorch: install the extra greedy-tokenizer[model]") from error
from transformers import AutoModelForCausalLM

_MAX_WINDOW = 2048


class Scorer:
    def __init__(self, name: str, trust_remote_code: bool, revision: str | None, size: int) -> None:
        self._model = (
            AutoModelForCausalLM.from_pretrained(
                name, trust_remote_code=trust_remote_code, revision=revision
            )
            .float()
            .eval()
        )
        if size > (known := self._model.get_input_embeddings().num_embeddings):
            raise ValueError(f"{name} has {known:,} embeddings, but the tokenizer has {size:,} ids")
        config = self._model.config
        self._window = min(getattr(config, "max_position_embeddings", _MAX_WINDOW), _MAX_WINDOW) - 1
        starts = [getattr(config, f"{role}_token_id", None) for role in ("bos", "eos")]
        self._start = next((token_id for token_id in starts if isinstance(token_id, int)), None)
        if self._start is None:
            raise ValueError(f"{name} has no BOS or EOS token to predict a first token from")

    def bits(self, ids: list[int]) -> float:
        nats = 0.0
        for first in range(0, len(ids), self._window):
            window = torch.tensor([self._start, *ids[first : first + self._window]])
            with torch.inference_mode():
                logits = self._model(window[None]).logits[0, :-1]
            nats += torch.nn.functional.cross_entropy(logits, window[1:], reduction="sum").item()
        return nats / math.log(2)
