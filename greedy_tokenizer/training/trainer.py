"""From texts and settings to a tokenizer that is laid out like RWKV World."""

import operator
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from ..classes.fast import GreedyTokenizerFast
from ..definition.definition import Added
from ..definition.vocabulary import check_size
from ..sources.formats.vocab_file import source_of_bytes
from ..storage.settings import ROLE_LIST, special_tokens_in
from .sampling import MAX_SAMPLE_BYTES, SAMPLE_BYTES, Sample, draw_sample
from .texts import stream_of_strings

_END_OF_TEXT = "<|endoftext|>"
_BYTES = [bytes([byte]) for byte in range(256)]


class Trained(NamedTuple):
    tokenizer: GreedyTokenizerFast
    sample: Sample
    notes: list[str]  # what the user should be told


def train(
    texts: Iterable[str] | Iterable[Iterable[str]],
    vocab_size: int,
    *,
    sample_bytes: int = SAMPLE_BYTES,
    seed: int = 0,
    special_tokens: Sequence[str] = (),
    **settings: Any,
) -> GreedyTokenizerFast:
    """A tokenizer with `vocab_size` ids, whose tokens were chosen for greedy matching.

    `texts` has strings or batches of them, and is read once. Of more than `sample_bytes`, a sample
    is drawn with `seed`. `special_tokens` get ids without a role. The other keywords are the
    constructor's, such as `eos_token`.

    >>> train(["to be or to go"] * 9, 262).tokenize("to go or not")
    ['to', 'Ġgo', 'Ġor', 'Ġ', 'n', 'o', 't']
    """
    if isinstance(special_tokens, str | Mapping):
        raise TypeError(f"special_tokens must be a list of strings, not {special_tokens!r:.60}")
    if special_tokens:
        settings[ROLE_LIST] = [*(settings.get(ROLE_LIST) or ()), *special_tokens]
    trained = train_on_stream(stream_of_strings(texts), vocab_size, sample_bytes, seed, settings)
    for note in trained.notes:
        warnings.warn(note, stacklevel=2)
    return trained.tokenizer


def train_on_stream(
    stream: Iterable[bytes],
    vocab_size: int,
    sample_bytes: int,
    seed: int,
    settings: dict[str, Any],
    show_progress: Callable[[float], None] = lambda share: None,
) -> Trained:
    """Everything that can be checked is checked before the stream is read."""
    from .learning import learn  # here, so that `import *` works without numba

    named = set(map(str, special_tokens_in(settings)))
    fixed = _BYTES + sorted({text.encode() for text in named if _is_plain_text(text)} - {*_BYTES})
    bare = _tokenizer_with(fixed, settings)
    check_size(vocab_size := operator.index(vocab_size))
    if vocab_size < len(bare):
        raise ValueError(
            f"vocab_size must be at least {len(bare)}, for the 256 bytes and the special tokens, "
            f"but is {vocab_size}"
        )
    if not 0 < sample_bytes <= MAX_SAMPLE_BYTES:
        raise ValueError(f"sample_bytes must be from 1 to {MAX_SAMPLE_BYTES:,}")

    special = [text for text in bare.get_added_vocab() if not _is_plain_text(text)]
    sample = draw_sample(stream, sample_bytes, seed, special)
    if not sample.blocks:
        raise ValueError("there is no text to train on")
    tokens = learn(sample.blocks, fixed, len(fixed) + vocab_size - len(bare), show_progress)
    tokenizer, notes = _tokenizer_with(tokens, settings), []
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


def _is_plain_text(text: str) -> bool:
    """Such a text, as in `eos_token="\\n\\n"`, becomes an ordinary token that has a role."""
    return text.isspace() or len(text.encode()) == 1


def _tokenizer_with(tokens: list[bytes], settings: dict[str, Any]) -> GreedyTokenizerFast:
    given = {name: value for name, value in settings.items() if value is not None}
    eos = str(given.get("eos_token", ""))
    zero = eos if eos and not _is_plain_text(eos) else _END_OF_TEXT
    # Some of RWKV's own code counts on longer tokens having higher ids.
    ordered = sorted(tokens, key=lambda token: (len(token), token))
    source = source_of_bytes(dict(enumerate(ordered, 1)), {0: Added(zero)})
    roles = dict.fromkeys(["bos_token", "eos_token", "pad_token"], zero)
    return GreedyTokenizerFast(**{"vocab": source.definition, **source.settings, **roles, **given})
