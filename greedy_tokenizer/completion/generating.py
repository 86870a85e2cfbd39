"""Runs `generate` so that the model first writes the open end of each prompt."""

from collections.abc import Collection, Iterable
from typing import Any

from ..classes.fast import GreedyTokenizerFast
from ..classes.slow import GreedyTokenizer
from .endings import Ending, ending_of, pieces_of

_DEFAULT_NEW_TOKENS = 20  # as in `generate`


class PrefixLogitsProcessor:
    """A logits processor that makes a model write the open end of each prompt before all else.

    Pass `inputs` to `generate` with it, and the output to `answers`. It keeps no state, so it works
    with sampling, beams and several sequences for a prompt.
    """

    def __init__(
        self, tokenizer: Any, prompts: str | Iterable[str], add_special_tokens: bool = True
    ) -> None:
        if not isinstance(tokenizer, GreedyTokenizer | GreedyTokenizerFast):
            raise TypeError(
                f"the tokenizer must be a greedy one, not {type(tokenizer).__name__}. Open it with "
                "GreedyTokenizerFast.from_pretrained, or make one with mock_tokenizer."
            )
        engine, split = tokenizer.engine, tokenizer.split_special_tokens
        if engine.definition.vocabulary.words.kind != "none":
            raise ValueError(
                "cannot finish a prompt with this tokenizer: as in WordPiece, its tokens do not "
                "spell the spaces between words"
            )
        self._pieces = pieces_of(engine.definition)
        listed = [prompts] if isinstance(prompts, str) else prompts
        self._endings = [ending_of(engine, text, add_special_tokens, split) for text in listed]

        # A prompt may be open from its first letter, and a model needs some token to start from.
        edges = [i for i in (tokenizer.bos_token_id, tokenizer.eos_token_id) if i is not None]
        self._rows = [ending.ids or edges[:1] for ending in self._endings]
        if not all(self._rows):
            raise ValueError("a prompt is too short to start from. Set the tokenizer's bos_token.")
        self._width = max(map(len, self._rows), default=0)
        self.pad_token_id = next(i for i in (tokenizer.pad_token_id, *edges, 0) if i is not None)

    @property
    def inputs(self) -> Any:
        """`input_ids` and `attention_mask` of the prompts' settled parts, padded on the left."""
        from transformers import BatchEncoding

        rows = [(self._width - len(row), row) for row in self._rows]
        columns = {
            "input_ids": [[self.pad_token_id] * gap + row for gap, row in rows],
            "attention_mask": [[0] * gap + [1] * len(row) for gap, row in rows],
        }
        return BatchEncoding(columns, tensor_type="pt")

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        scores = scores.clone()
        for row, (ending, written) in zip(scores, self._written(input_ids), strict=True):
            if allowed := ending.choices.get(tuple(written)):
                kept = row[allowed]
                row.fill_(float("-inf"))
                # Another processor, as for `bad_words_ids`, cannot forbid the prompt's own text.
                row[allowed] = 0 if kept.isneginf().all() else kept
        return scores

    def answers(self, sequences: Any) -> list[str]:
        """The text after the prompt in each row that `generate` gave, without special tokens."""
        return [_text_of(tokens) for tokens in self._new_tokens(sequences)]

    def _written(self, input_ids: Any) -> list[tuple[Ending, list[int]]]:
        copies = len(input_ids) // len(self._endings)  # beams, or `num_return_sequences`
        rows = input_ids[:, self._width :].tolist()
        return [(self._endings[number // copies], row) for number, row in enumerate(rows)]

    def _new_tokens(self, input_ids: Any) -> list[list[tuple[int, bytes]]]:
        """For each row, the tokens that reach past the prompt, and the bytes that they add."""
        by_id, special, rows = self._pieces.by_id, self._pieces.special, []
        for ending, written in self._written(input_ids):
            owed, tokens = ending.open_bytes, []
            for token_id in written:
                # Models pad their embeddings, so they can give ids that have no token.
                is_hidden = token_id >= len(by_id) or (token_id in special and not owed)
                piece = b"" if is_hidden else by_id[token_id]
                if not owed or len(piece) > owed:
                    tokens.append((token_id, piece[owed:]))
                owed = max(owed - len(piece), 0)
            rows.append(tokens)
        return rows


def complete(
    model: Any,
    tokenizer: Any,
    prompts: str | Iterable[str],
    *,
    add_special_tokens: bool = True,
    **generate_kwargs: Any,
) -> str | list[str]:
    """The text that a causal `model` writes after each prompt, wherever the prompt ends.

    The keywords are `generate`'s. One prompt gives a string, and a list of them, or
    `num_return_sequences` above 1, gives a list.
    """
    import torch

    if model.config.is_encoder_decoder:
        raise ValueError("complete needs a causal model: an encoder's input is never continued")
    processor = PrefixLogitsProcessor(tokenizer, prompts, add_special_tokens)
    if not processor._endings:
        return []
    config = generate_kwargs.get("generation_config") or model.generation_config

    def setting(name: str) -> Any:
        return generate_kwargs.get(name, getattr(config, name, None))

    limit = setting("max_new_tokens")
    if limit is None and setting("max_length") in (None, _DEFAULT_NEW_TOKENS):
        limit = None if "max_length" in generate_kwargs else _DEFAULT_NEW_TOKENS
    eos_ids, stop_strings = _as_list(setting("eos_token_id")), _as_list(setting("stop_strings"))

    # `generate` would take the prompt's own end, such as a line feed, for the end of the answer.
    # So the limits are applied here, to the answer alone.
    def answers(input_ids: Any) -> list[tuple[str, bool]]:
        rows = processor._new_tokens(input_ids)
        return [_cut_at_end(tokens, limit, eos_ids, stop_strings) for tokens in rows]

    def has_ended(input_ids: Any, scores: Any, **_: Any) -> Any:
        return torch.tensor([ended for _, ended in answers(input_ids)], device=input_ids.device)

    choices = [choice for ending in processor._endings for choice in ending.choices.items()]
    options = generate_kwargs | {
        "logits_processor": [*(generate_kwargs.get("logits_processor") or ()), processor],
        "stopping_criteria": [*(generate_kwargs.get("stopping_criteria") or ()), has_ended],
        "stop_strings": None,
        "eos_token_id": [i for i in eos_ids if not any(i in ids for _, ids in choices)] or None,
    }
    if limit is not None:
        options["max_new_tokens"] = limit + max((len(start) + 1 for start, _ in choices), default=0)
    if setting("pad_token_id") is None:
        options["pad_token_id"] = processor.pad_token_id
    output = model.generate(**processor.inputs.to(model.device), **options)
    texts = [text for text, _ in answers(getattr(output, "sequences", output))]
    return texts[0] if isinstance(prompts, str) and len(texts) == 1 else texts


def _cut_at_end(
    tokens: list[tuple[int, bytes]],
    limit: int | None,
    eos_ids: Collection[int],
    stop_strings: Collection[str],
) -> tuple[str, bool]:
    """An answer's text, and whether it has ended. A stop string is kept, and EOS is not."""
    count = next((at for at, (token_id, _) in enumerate(tokens) if token_id in eos_ids), None)
    text = _text_of(tokens[:count][:limit])
    stops = [text.index(stop) + len(stop) for stop in stop_strings if stop in text]
    is_full = limit is not None and len(tokens) >= limit
    return text[: min(stops, default=None)], bool(stops) or count is not None or is_full


def _text_of(tokens: list[tuple[int, bytes]]) -> str:
    return b"".join(data for _, data in tokens).decode(errors="replace")


def _as_list(value: Any) -> list[Any]:
    value = value.tolist() if hasattr(value, "tolist") else value
    return [] if value is None else [value] if isinstance(value, int | str) else list(value)
