"""Opens what a user names on the command line: a Hub id, a folder or a vocabulary file."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from transformers.utils import cached_file

from ..classes.fast import GreedyTokenizerFast
from ..classes.loading_methods import open_rwkv
from ..classes.making_methods import load_other
from ..storage.files import read_json
from ..storage.hub import http_status
from ..storage.saving import CONFIG_FILE
from ..storage.settings import MANIFEST
from ..support.internals import NONE_IF_MISSING
from ..support.terminal import note

_OF_A_TOKENIZER = re.compile(r"token|vocab|tekken|^config\.json$|\.model$")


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
    if Path(name).is_file():
        return GreedyTokenizerFast.from_vocab_file(name, **options)
    return GreedyTokenizerFast.mock_tokenizer(
        open_source(name, revision, trust_remote_code), **options
    )


def open_greedy(name: str, revision: str | None, trust_remote_code: bool) -> GreedyTokenizerFast:
    """For commands that give ids, where it matters whose ids they are."""
    if Path(name).is_file():
        return open_mock(name)
    source = open_source(name, revision, trust_remote_code)
    if isinstance(source, GreedyTokenizerFast):
        return source
    mock = GreedyTokenizerFast.mock_tokenizer(source)
    if mock.ids_differ_from_source:
        note(f"{name} is not greedy: using a greedy mock of it, which splits text differently.")
    return mock
