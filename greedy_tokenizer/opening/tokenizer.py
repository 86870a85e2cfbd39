"""Opens what a user names on the command line: a Hub id, a folder or a vocabulary file."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from transformers.utils import cached_file

from ..classes.fast import GreedyTokenizerFast
from ..sources.inspection import load_other
from ..sources.origin import remember_origin
from ..sources.rwkv_repos import open_rwkv
from ..storage.files import read_json
from ..storage.hub import http_status
from ..storage.saving import CONFIG_FILE
from ..storage.settings import MANIFEST
from ..support.internals import NONE_IF_MISSING
from .whole_files import open_whole_file

_OF_A_TOKENIZER = re.compile(r"token|vocab|tekken|^config\.json$|\.model$")
_MOCK_FIRST = (
    "For a greedy version, which splits text differently, run `greedy-tokenizer mock` on it, and "
    "name the folder that it saves."
)


class OnlyVocabularyError(ValueError):
    """A file lacks the merges or the split pattern that decide its tokenizer's ids."""


@contextmanager
def _loading(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if Path(name).is_dir():
            raise ValueError(f"cannot load a tokenizer from the folder {name}: {error}") from error
        status = http_status(error)
        reason = f"the Hub answers {status}; check the name and your login" if status else error
        raise ValueError(
            f"{name} is no file or folder, and no Hub repo that loads: {reason}"
        ) from error


def open_source(name: str, revision: str | None = None, trust_remote_code: bool = False) -> Any:
    """A folder's or repo's tokenizer as it is. Ours and RWKV's open without running their code."""
    options = {} if revision is None else {"revision": revision}
    with _loading(name):
        if Path(name).is_dir() and not any(map(_OF_A_TOKENIZER.search, os.listdir(name))):
            raise FileNotFoundError("it has no tokenizer_config.json, config.json or vocabulary")
        if tokenizer := open_rwkv(GreedyTokenizerFast, name, options):
            return tokenizer
        path = cached_file(name, CONFIG_FILE, **NONE_IF_MISSING, **options)
        config = read_json(path) if path else {}
        if MANIFEST in config or str(config.get("tokenizer_class")).startswith("GreedyTokenizer"):
            return GreedyTokenizerFast.from_pretrained(name, **options)
        return load_other(name, trust_remote_code=trust_remote_code, **options)


def open_mock(
    name: str, revision: str | None = None, trust_remote_code: bool = False, **options: Any
) -> GreedyTokenizerFast:
    """The source's mock, which remembers where its vocabulary is from."""
    if _is_file(name, revision):
        source, mock = None, GreedyTokenizerFast.from_vocab_file(name, **options)
    else:
        source = open_source(name, revision, trust_remote_code)
        mock = GreedyTokenizerFast.mock_tokenizer(source, **options)
    remember_origin(mock, source, name, revision)
    return mock


def open_as_is(name: str, revision: str | None = None, trust_remote_code: bool = False) -> Any:
    """Any tokenizer, with its own ids. A file that only lists tokens is a greedy tokenizer."""
    if not _is_file(name, revision):
        return open_source(name, revision, trust_remote_code)
    if whole := open_whole_file(Path(name)):
        return whole
    tokenizer = GreedyTokenizerFast.from_vocab_file(name)
    if tokenizer.ids_differ_from_source or _has_merges_beside(Path(name)):
        raise OnlyVocabularyError(
            f"{name} is only the vocabulary of a BPE tokenizer, so that tokenizer's ids cannot be "
            f"known. Name its folder or Hub repo. {_MOCK_FIRST}"
        )
    return tokenizer


def open_greedy(name: str, revision: str | None, trust_remote_code: bool) -> GreedyTokenizerFast:
    """The tokenizer in our class, if that gives its own ids, as it does for WordPiece."""
    if _is_file(name, revision):
        tokenizer = GreedyTokenizerFast.from_vocab_file(name)
    elif isinstance(source := open_source(name, revision, trust_remote_code), GreedyTokenizerFast):
        return source
    else:
        tokenizer = GreedyTokenizerFast.mock_tokenizer(source)
    if tokenizer.ids_differ_from_source or _has_merges_beside(Path(name)):
        raise ValueError(f"{name} is not a greedy tokenizer. {_MOCK_FIRST}")
    return tokenizer


def _is_file(name: str, revision: str | None) -> bool:
    if revision is not None and os.path.exists(name):
        raise ValueError(f"only a repo on the Hub has a revision, and {name} is on this machine")
    return os.path.isfile(name)


def _has_merges_beside(path: Path) -> bool:
    return path.name == "vocab.json" and path.with_name("merges.txt").is_file()
