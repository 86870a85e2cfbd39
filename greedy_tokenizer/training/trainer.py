"""From texts and settings to a tokenizer: a new one, or an existing one with more tokens."""

import operator
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from ..definition.vocabulary import check_size
from ..storage.settings import ROLE_LIST, check_keywords
from .sampling import MAX_SAMPLE_BYTES, SAMPLE_BYTES, Sample, draw_sample
from .texts import stream_of_strings


class Trained(NamedTuple):
    tokenizer: Any
    sample: Sample
    notes: list[str]  # what the user should be told


def train(
    texts: Iterable[str] | Iterable[Iterable[str]],
    vocab_size: int,
    *,
    base: Any = None,
    sample_bytes: int = SAMPLE_BYTES,
    seed: int = 0,
    special_tokens: Sequence[str] = (),
    **settings: Any,
) -> Any:
    """A tokenizer with `vocab_size` ids, whose tokens were chosen for greedy matching.

    `texts` has strings or batches of them, and is read once. Of more than `sample_bytes`, a sample
    is drawn with `seed`. `special_tokens` get ids without a role. The other keywords are the
    constructor's, such as `eos_token`.

    >>> tokenizer = train(["to be or to go"] * 9, 262)
    >>> tokenizer.tokenize("to go or not")
    ['to', 'Ġgo', 'Ġor', 'Ġ', 'n', 'o', 't']

    With a greedy tokenizer as `base`, the result is a copy of it with new tokens after its last id.

    >>> train(["not to go"] * 9, 263, base=tokenizer).tokenize("not to go")
    ['not', 'Ġto', 'Ġgo']
    """
    check_keywords(settings, "train")
    if isinstance(special_tokens, str | Mapping):
        raise TypeError(f"special_tokens must be a list of strings, not {special_tokens!r:.60}")
    if special_tokens:
        settings[ROLE_LIST] = [*(settings.get(ROLE_LIST) or ()), *special_tokens]
    stream = stream_of_strings(texts)
    trained = train_on_stream(stream, vocab_size, base, sample_bytes, seed, settings)
    for note in trained.notes:
        warnings.warn(note, stacklevel=2)
    return trained.tokenizer


def train_on_stream(
    stream: Iterable[bytes],
    vocab_size: int,
    base: Any,
    sample_bytes: int,
    seed: int,
    settings: dict[str, Any],
    show_progress: Callable[[float], None] = lambda share: None,
) -> Trained:
    """Everything that can be checked is checked before the stream is read."""
    # These import numba, which a program that only imports this package should not wait for.
    from .extending import Extension
    from .new_vocabulary import NewVocabulary

    check_size(vocab_size := operator.index(vocab_size))
    if not 0 < sample_bytes <= MAX_SAMPLE_BYTES:
        raise ValueError(f"sample_bytes must be from 1 to {MAX_SAMPLE_BYTES:,}")
    settings = {name: value for name, value in settings.items() if value is not None}
    if base is not None and settings:
        raise ValueError(
            "an extended tokenizer keeps the special tokens, the chat template and the other "
            f"settings of its base, so {min(settings)} cannot be set here. Set it on the base."
        )
    job = NewVocabulary(vocab_size, settings) if base is None else Extension(base, vocab_size)

    sample = draw_sample(stream, sample_bytes, seed, job.left_out)
    if not sample.blocks:
        raise ValueError("there is no text to train on")
    tokenizer, notes = job.learn_from(sample.blocks, show_progress), []
    if sample.is_partial:
        notes.append(
            f"Trained on an even sample of {sample_bytes / 1e6:,g} MB of the text, drawn with "
            f"seed {seed}."
        )
    if len(tokenizer) < vocab_size:
        notes.append(
            f"The text is too small for {vocab_size:,} ids: the vocabulary has {len(tokenizer):,}."
        )
    return Trained(tokenizer, sample, notes)
