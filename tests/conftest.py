import pytest
import real
from reference import BYTE_TOKENS, SPECIAL

from greedy_tokenizer import GreedyTokenizer, GreedyTokenizerFast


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
