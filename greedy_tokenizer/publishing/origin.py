"""What the Hub says about a source."""

from dataclasses import dataclass, field
from pathlib import Path

from huggingface_hub import HfApi, metadata_load

from .config import Entry

_LICENSE_KEYS = ("license", "license_name", "license_link")


@dataclass(frozen=True)
class Origin:
    name: str  # never a path: it goes into the card
    commit: str | None = None
    is_restricted: bool = False
    license: dict[str, str] = field(default_factory=dict)


def origin_of(entry: Entry, api: HfApi) -> Origin:
    if entry.is_local:
        card = Path(entry.source, "README.md")
        metadata = (metadata_load(card) if card.is_file() else None) or {}
        name = Path(entry.source).resolve().name if Path(entry.source).is_file() else ""
        return Origin(name, license=_license_in(metadata))
    info = api.model_info(entry.source, revision=entry.revision)
    metadata = info.card_data.to_dict() if info.card_data else {}
    return Origin(info.id, info.sha, bool(info.private or info.gated), _license_in(metadata))


def _license_in(metadata: dict[str, str]) -> dict[str, str]:
    return {key: metadata[key] for key in _LICENSE_KEYS if metadata.get(key)}
