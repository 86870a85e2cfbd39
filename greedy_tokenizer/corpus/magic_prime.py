"""The number that RWKV-LM's trainer needs to visit its samples in a shuffled order."""

from math import isqrt


def magic_prime(tokens: int, context_length: int) -> int | None:
    """The largest prime of the form 3n + 2 below the number of samples, as its `make_data.py` has.

    None if the trainer would refuse it, for covering no more than 90% of the samples.
    """
    samples = tokens // context_length
    candidates = range(samples - 1, 9 * samples // 10, -1)
    return next((number for number in candidates if number % 3 == 2 and _is_prime(number)), None)


def _is_prime(number: int) -> bool:
    return all(number % divisor for divisor in range(2, isqrt(number) + 1))
