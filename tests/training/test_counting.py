"""What the trainer counts in distinct runs must be what matching gives on the whole text."""

from collections import Counter
from itertools import pairwise

import real
from hypothesis import example, given
from hypothesis import strategies as st

from greedy_tokenizer.matching.lexicon import END
from greedy_tokenizer.training import counting, runs
from greedy_tokenizer.training.sampling import draw_sample, texts_in
from greedy_tokenizer.training.word_rule import may_be_token, may_touch

BYTES = [bytes([byte]) for byte in range(256)]
TOUCHES = may_touch([])
TEXTS = st.text("  \n\r\tab1._\x1c\x85\xa0\u3000é\u0301好，٣🙂", min_size=1, max_size=25)


def longest_first(tokens, data):
    found = []
    while data:
        found.append(max((token for token in tokens if data.startswith(token)), key=len))
        data = data.removeprefix(found[-1])
    return found


def sample_of(*texts, max_bytes=10**9, seed=0):
    return draw_sample((text.encode() + END for text in texts), max_bytes, seed, ["<e>"])


def runs_of(blocks):
    return list(runs.distinct_runs(blocks, TOUCHES))


def weights_of(blocks):
    weights = Counter()
    for batch in runs_of(blocks):
        for run, weight in zip(batch.stream[:-2].split(END), batch.weights.tolist(), strict=True):
            weights[run] += weight
    return weights


@given(TEXTS, st.randoms(use_true_random=False))
def test_runs_give_the_tokens_of_the_whole_text(text, random):
    data = text.encode()
    parts = {data[start:stop] for stop in range(len(data) + 1) for start in range(stop - 1)}
    tokens = BYTES + [
        part for part in sorted(parts) if may_be_token(part) and random.random() < 0.7
    ]
    # In one block, a run weighs 3 the first time, and 1 more each other time.
    batches = [b._replace(weights=b.weights - 2) for b in runs_of(sample_of(text).blocks)]
    counts = counting.count(counting.kernel_for(tokens), len(tokens), batches)

    expected = longest_first(tokens, data)
    assert Counter(dict(zip(tokens, counts.tokens, strict=True))) == Counter(expected)
    pairs = zip(*divmod(counts.pair_keys, len(tokens)), counts.pairs, strict=True)
    assert {
        tokens[a] + tokens[b]: n for a, b, n in pairs if may_be_token(tokens[a] + tokens[b])
    } == (Counter(a + b for a, b in pairwise(expected) if may_be_token(a + b)))


def test_the_runs_of_a_line_of_code():
    expected = {b"if": 3, b" a": 4, b":\n  a": 3, b" =": 3}
    assert weights_of(sample_of("if a:\n  a = a").blocks) == expected


def test_a_full_table_of_runs_loses_nothing(monkeypatch):
    blocks = sample_of(real.text("prose"), real.text("code")).blocks
    expected = weights_of(blocks)
    for limit, value in ("_TABLE_BYTES", 2**14), ("_TABLE_RUNS", 2**13):
        with monkeypatch.context() as patch:
            patch.setattr(runs, limit, value)
            assert sum(len(batch.weights) for batch in runs_of(blocks)) > len(expected)
            assert weights_of(blocks) == expected


def test_a_full_table_of_pairs_still_counts_those_that_it_has(monkeypatch):
    batches = runs_of(sample_of(real.text("prose")).blocks)

    def pairs():
        counts = counting.count(counting.kernel_for(BYTES), 256, batches)
        return set(zip(counts.pair_keys, counts.pairs, strict=True))

    everything = pairs()
    monkeypatch.setattr(counting, "_MAX_SLOTS", 64)
    assert len(pairs()) == 48
    assert pairs() < everything


@given(st.lists(st.tuples(TEXTS, st.integers(1, 4000)), min_size=1, max_size=3))
@example([("🙂", 20_000), ("a", 4095), ("a", 4094)])
def test_blocks_hold_all_the_text_in_whole_characters(repeats):
    texts = [text * times for text, times in repeats]
    sample = sample_of(*texts)
    assert Counter("".join(texts_in(sample.blocks + sample.held_out))) == Counter("".join(texts))
    assert not sample.is_partial


def test_a_sample_is_even_and_follows_its_seed():
    texts = [letter * 4094 for letter in "abcd" for _ in range(500)]
    one, same, other = (sample_of(*texts, max_bytes=400 * 4096, seed=seed) for seed in (1, 1, 2))
    assert one == same != other
    shares = Counter(text[0] for text in texts_in(one.blocks + one.held_out))
    assert shares.total() == 400
    assert all(75 < shares[letter] < 125 for letter in "abcd")
