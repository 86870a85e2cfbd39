"""Builds a repo's files, and tries them the way their users will."""

import atexit
import json
import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

from ..opening.origin import ask_hub
from ..opening.tokenizer import open_mock
from ..storage.files import replace_files
from ..storage.pushing import CARD_FILE
from ..storage.saving import saved_files
from .card import EXAMPLE, render_card
from .config import Entry

_TEXTS = (EXAMPLE, " def f(x):\n\treturn x  # 1234\r\n", "Ünïcödé, 你好, мир, नमस्ते 🦩", "")
_LOAD = """
import json, sys
from transformers import AutoTokenizer

texts = json.load(sys.stdin)
loaded = [AutoTokenizer.from_pretrained(sys.argv[1], trust_remote_code=t) for t in (True, False)]
assert type(loaded[0]).__name__ == "GreedyTokenizerFast", type(loaded[0])
print(json.dumps([tokenizer(texts).input_ids for tokenizer in loaded]))
"""


def make_tokenizer(entry: Entry) -> Any:
    options = entry.model_dump(include={"chat_template"}, exclude_none=True)
    options |= entry.mock.model_dump() | entry.tokens.model_dump(exclude_none=True)
    tokenizer = open_mock(entry.source, entry.revision, entry.trust_remote_code, **options)
    origin = tokenizer.origin or {}
    if "commit" in origin and "restricted" not in origin:  # as of a mock that was saved offline
        tokenizer.origin = origin | ask_hub(origin["name"], origin["commit"])
    return tokenizer


def build_repo(repo_id: str, entry: Entry, tokenizer: Any) -> dict[str, bytes]:
    own_words = tokenizer.decode(range(len(tokenizer))[-200:][:8], skip_special_tokens=True)
    candidates = (*_TEXTS, own_words, *tokenizer.all_special_tokens[:20])
    texts = [text for text in candidates if _can_encode(tokenizer, text)]
    files = saved_files(tokenizer)
    example = EXAMPLE if EXAMPLE in texts else max(texts, key=len)
    files[CARD_FILE] = render_card(repo_id, entry, tokenizer, example).encode()
    _try_loading(files, texts, tokenizer(texts).input_ids)
    return files


def _can_encode(tokenizer: Any, text: str) -> bool:
    try:
        tokenizer.encode(text)
    except ValueError:
        return False
    return True


@cache
def _modules_cache() -> str:
    """One for all repos, so that the kernel is compiled once. It is not the user's own."""
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def _try_loading(files: dict[str, bytes], texts: list[str], expected: list[list[int]]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        replace_files(Path(scratch, "repo"), files)
        environment = os.environ | {"HF_MODULES_CACHE": _modules_cache(), "HF_HUB_OFFLINE": "1"}
        child = subprocess.run(
            [sys.executable, "-c", _LOAD, "repo"],
            input=json.dumps(texts),
            cwd=scratch,
            env=environment,
            capture_output=True,
            text=True,
        )
    if child.returncode:
        reason = child.stderr.strip().rpartition("\n")[2].replace(_modules_cache(), "")
        raise ValueError(f"the built repo does not load: {reason}")
    for how, ids in zip(
        ("with", "without"), json.loads(child.stdout.splitlines()[-1]), strict=True
    ):
        if ids != expected:
            raise ValueError(f"the built repo gives wrong ids {how} trust_remote_code")
