"""Finds a source's name, commit and licence, and whether it is gated or private.

They go into `tokenizer.origin`, which is saved with a mock. A key is absent if it is not known.
"""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from huggingface_hub import RepoCard, model_info, try_to_load_from_cache

from ..storage.files import StrPath, read_text

_LICENSE_KEYS = "license", "license_name", "license_link"
_READ_FIRST = "tokenizer_config.json", "config.json", "tokenizer.json"
_HUB_SECONDS = 10


def remember_origin(
    mock: Any, source: Any, name: StrPath, revision: str | None, is_offline: bool = False
) -> None:
    """`source` is the tokenizer that was opened under `name`, or None for a vocabulary file."""
    facts = _describe_source(str(name), revision, is_offline)
    # One of RWKV's repos is itself the origin. A saved mock only holds a vocabulary from elsewhere.
    if hasattr(source, "engine") and source.origin not in (None, {"kind": "vocabulary"}):
        mock.origin = _passed_on(mock.origin, facts)
    else:
        mock.origin = (mock.origin or {}) | facts or None


def _describe_source(name: str, revision: str | None, is_offline: bool) -> dict[str, Any]:
    """Of a source that has just been opened. It never has a path, which a card would publish."""
    path = Path(name)
    if path.is_file():
        return {"name": path.name}
    if path.is_dir():
        return _license_of_card(path / "README.md")
    # The cache has the commit that was read, also offline: .../snapshots/COMMIT/config.json
    cached = (try_to_load_from_cache(name, file, revision=revision) for file in _READ_FIRST)
    snapshot = next((Path(file).parent for file in cached if isinstance(file, str)), None)
    known: dict[str, Any] = {"name": name}
    if snapshot is not None:
        known |= {"commit": snapshot.name} | _license_of_card(snapshot / "README.md")
    return known if is_offline else known | ask_hub(name, known.get("commit", revision))


def ask_hub(name: str, revision: str | None) -> dict[str, Any]:
    """Empty if the Hub does not answer."""
    try:
        info = model_info(name, revision=revision, timeout=_HUB_SECONDS)
    except Exception:  # of an HTTP library that differs between the client's versions
        return {}
    return {
        "name": info.id,
        "commit": info.sha,
        "restricted": bool(info.private or info.gated),
        "license": license_in(info.card_data.to_dict() if info.card_data else {}),
    }


def _passed_on(origin: Mapping[str, Any], holder: Mapping[str, Any]) -> dict[str, Any]:
    """The origin of a greedy tokenizer that was saved earlier, in the folder or repo `holder`."""
    result = dict(origin)
    if holder.get("license") and not origin.get("license"):
        result["license"] = holder["license"]
    if holder.get("restricted"):
        result["restricted"] = True
    return result


def _license_of_card(card: Path) -> dict[str, Any]:
    with suppress(Exception):  # a missing or broken card is no reason not to mock
        if metadata := RepoCard(read_text(card)).data.to_dict():
            return {"license": license_in(metadata)}
    return {}


def license_in(metadata: Mapping[str, Any]) -> dict[str, Any]:
    return {key: metadata[key] for key in _LICENSE_KEYS if metadata.get(key)}
