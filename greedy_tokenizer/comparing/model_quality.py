"""Bits per byte under a causal model. Unlike perplexity, it compares across tokenizations."""

import math
from typing import Any

try:
    import torch
except ImportError as error:
    raise ImportError("--model needs PyTorch: pip install torch") from error
from transformers import AutoModelForCausalLM

_MAX_WINDOW = 2048


def load_model(name: str, trust_remote_code: bool, revision: str | None = None) -> Any:
    """On the GPU if there is one. A CPU is slow with anything but 32 bits."""
    on_gpu = torch.cuda.is_available()
    dtype = torch.bfloat16 if on_gpu and torch.cuda.is_bf16_supported() else torch.float32
    model = AutoModelForCausalLM.from_pretrained(
        name, trust_remote_code=trust_remote_code, revision=revision, dtype=dtype
    )
    return model.to("cuda" if on_gpu else "cpu")


class Scorer:
    def __init__(self, model: Any, size: int) -> None:
        """`size` is how many ids the tokenizer has."""
        self._model, config, name = model, model.config, model.name_or_path
        if size > (known := model.get_input_embeddings().num_embeddings):
            raise ValueError(f"{name} has {known:,} embeddings, but the tokenizer has {size:,} ids")
        self.window = min(getattr(config, "max_position_embeddings", _MAX_WINDOW), _MAX_WINDOW) - 1
        starts = [getattr(config, f"{role}_token_id", None) for role in ("bos", "eos")]
        start_id = next((token_id for token_id in starts if isinstance(token_id, int)), None)
        if start_id is None:
            raise ValueError(f"{name} has no BOS or EOS token to predict a first token from")
        self.start_id = start_id

    def bits(self, ids: list[int]) -> float:
        model, nats = self._model.eval(), 0.0
        for first in range(0, len(ids), self.window):
            row = [self.start_id, *ids[first : first + self.window]]
            window = torch.tensor(row, device=model.device)
            with torch.inference_mode():
                logits = model(window[None]).logits[0, :-1].float()
            nats += torch.nn.functional.cross_entropy(logits, window[1:], reduction="sum").item()
        return nats / math.log(2)
