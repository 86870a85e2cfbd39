"""Builds a repo's files, and tries them the way their users will."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from ..opening.tokenizer import open_mock
from ..sources.origin import ask_hub
from ..storage.files import replace_files
from ..storage.pushing import CARD_FILE
from ..storage.saving import saved_files
from .card import EXAMPLE, render_card
from .config import Entry

_TEXTS = (EXAMPLE, " def f(x):\n\treturn x  # 1234\r\n", "Ünïcödé, 你好, мир, नमस्ते 🦩", "")
_WAYS = "without trust_remote_code", "with its own code alone", "with its code and this package"
_LOAD = """
import json, sys

texts, sys.path[:] = json.load(sys.stdin)
from transformers import AutoTokenizer

sys.modules["greedy_tokenizer"] = None  # importing it now fails, as if it were not installed
loaded = [AutoTokenizer.from_pretrained("one", trust_remote_code=trust) for trust in (False, True)]
del sys.modules["greedy_tokenizer"]
loaded.append(AutoTokenizer.from_pretrained("two", trust_remote_code=True))
homes = [type(tokenizer).__module__.partition(".")[0] for tokenizer in loaded]
assert homes == ["transformers", "transformers_modules", "greedy_tokenizer"], homes
print(json.dumps([[tokenizer.encode(text) for text in texts] for tokenizer in loaded]))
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


def _try_loading(files: dict[str, bytes], texts: list[str], expected: list[list[int]]) -> None:
    """In a new process, and with a cache for the repo's code that is not the user's own."""
    with tempfile.TemporaryDirectory() as scratch:
        for name in "one", "two":  # transformers imports a folder's code only once
            replace_files(Path(scratch, name), files)
        modules = os.path.join(scratch, "modules")
        child = subprocess.run(
            [sys.executable, "-c", _LOAD],
            input=json.dumps([texts, list(map(os.path.abspath, sys.path))]),
            cwd=scratch,
            env=os.environ | {"HF_MODULES_CACHE": modules, "HF_HUB_OFFLINE": "1"},
            capture_output=True,
            text=True,
        )
    if child.returncode:
        reason = child.stderr.strip().rpartition("\n")[2].replace(modules, "")
        raise ValueError(f"the built repo does not load: {reason}")
    for way, ids in zip(_WAYS, json.loads(child.stdout.splitlines()[-1]), strict=True):
        if ids != expected:
            raise ValueError(f"the built repo gives wrong ids when it is loaded {way}")
