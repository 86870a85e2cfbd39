"""What the matchers must equal, and seeded inputs to try them on."""

import copy
import random
import re

from hypothesis import strategies
from tokenizers import AddedToken
from transformers import PreTrainedTokenizerFast
from transformers.convert_slow_tokenizer import bytes_to_unicode

LETTERS = bytes_to_unicode()
BYTE_TOKENS = [f"<0x{byte:02X}>" for byte in range(256)]
CHARS = "aaabbc  \n.(\\X<>/sé你好🦩"
SPECIAL = {"unk_token": "<unk>", "bos_token": "<s>", "eos_token": "</s>", "pad_token": "<pad>"}
# For inputs that are too large for Hypothesis to draw one choice at a time.
randomness = strategies.integers(0, 2**32).map(random.Random)


def added_token(content):
    flags = dict.fromkeys(["lstrip", "rstrip", "single_word", "normalized"], strategies.booleans())
    return strategies.builds(AddedToken, strategies.just(content), **flags)


def naive_ids(tokens, data, unknown=None):
    """`tokens` maps bytes to ids."""
    ids, at, in_run, longest = [], 0, False, max(map(len, tokens))
    while at < len(data):
        size = next((n for n in range(longest, 0, -1) if data[at : at + n] in tokens), 0)
        if size or not in_run:
            ids.append(tokens[data[at : at + size]] if size else unknown)
        at, in_run = at + (size or 1), not size
    return ids


def byte_level(data):
    return "".join(LETTERS[byte] for byte in data)


def bytes_of(token, spelling):
    if spelling == "byte-level":
        return token.translate({ord(v): k for k, v in LETTERS.items()}).encode("latin-1")
    is_byte = re.fullmatch("<0x[0-9a-fA-F]{2}>", token)
    return bytes([int(token[3:5], 16)]) if is_byte else token.encode()


def matchable(vocab, spelling, special=()):
    return {bytes_of(t, spelling): i for i, t in enumerate(vocab) if t and t not in special}


def random_text(rng, longest=30, extras=()):
    parts = [*CHARS, *extras]
    return "".join(rng.choices(parts, k=rng.randint(0, longest)))


def random_vocab(rng):
    """With holes, duplicates, missing prefixes, and all, some or none of the bytes."""
    spelling = rng.choice(["text", "byte-level"])
    words = [random_text(rng, rng.choice([1, 2, 3, 6])) for _ in range(rng.randint(3, 60))]
    singles = rng.choice([range(256), range(128), [], rng.sample(range(256), 200)])
    if spelling == "text":
        vocab = words + [rng.choice([str, str.lower])(BYTE_TOKENS[b]) for b in singles]
    else:
        cuts = [word.encode()[rng.randint(0, 1) : rng.randint(1, 9)] for word in words]
        vocab = [byte_level(data) for data in cuts] + [LETTERS[b] for b in singles]
    vocab += ["a", *rng.sample(vocab, 2), *rng.sample(list(SPECIAL.values()), rng.randint(0, 4))]
    rng.shuffle(vocab)
    return vocab, spelling


def random_added(rng):
    contents = rng.sample(["XY", "XYZ", "YZ", "<t>", " X", "ab", "señor", "你X", "  "], 3)
    flags = "single_word", "lstrip", "rstrip", "normalized", "special"
    return [AddedToken(text, **{f: rng.random() < 0.3 for f in flags}) for text in contents]


def stock_twin(fast):
    """The stock class on a copy of the same backend."""
    names = "padding_side", "truncation_side", "model_input_names", "model_max_length"
    return PreTrainedTokenizerFast(
        tokenizer_object=copy.deepcopy(fast).backend_tokenizer,
        pad_token=fast.pad_token,
        split_special_tokens=fast.split_special_tokens,
        **{name: getattr(fast, name) for name in names},
    )


def rows(ids, starts):
    return [ids[starts[i] : starts[i + 1]].tolist() for i in range(len(starts) - 1)]
