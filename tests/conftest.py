import os
from typing import NamedTuple
from unittest.mock import patch

import pytest
import real
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers
from reference import BYTE_TOKENS, SPECIAL

from greedy_tokenizer import GreedyTokenizer, GreedyTokenizerFast
from greedy_tokenizer.cli.app import main
from greedy_tokenizer.encoding.engine import Engine

Engine.texts_left_for_python = 0  # or the order of the tests would decide which matcher they try

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# Hypothesis also draws the constants of imported modules, which would tie examples to test order.
providers._get_local_constants = lambda: providers._local_constants


@pytest.fixture(
    params=[GreedyTokenizer, GreedyTokenizerFast], ids=["slow", "fast"], scope="session"
)
def cls(request):
    return request.param


@pytest.fixture
def small(cls):
    """Ids: the special tokens, then the bytes from 4, then the words from 260."""
    words = ["hello", " world", "ab", "abc", " ", "好"]
    return cls(vocab=[*SPECIAL.values(), *BYTE_TOKENS, *words], **SPECIAL)


@pytest.fixture(scope="session")
def world(cls):
    return cls.from_vocab_file(real.WORLD)


@pytest.fixture(scope="session")
def gpt2():
    return GreedyTokenizerFast.mock_tokenizer(real.source("gpt2"))


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def error(self):
        """The message of a run that must have failed with one line."""
        assert self.code != 0
        assert self.err.count("\n") == 1, self.err
        return self.err


@pytest.fixture
def command(capsys):
    """Runs `greedy-tokenizer` in this process."""

    def run(*arguments):
        capsys.readouterr()
        try:
            with patch.dict(os.environ):
                code = main(list(map(str, arguments)))
        except SystemExit as exit:
            code = exit.code
        return Outcome(code, *capsys.readouterr())

    return run
