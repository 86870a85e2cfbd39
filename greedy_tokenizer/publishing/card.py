"""Renders the model card."""

import re
from typing import Any

from huggingface_hub import ModelCard, ModelCardData

from ..sources.origin import license_in
from ..sources.retiring import named_retired_tokens
from ..storage.code_files import HUB_TEMPLATES
from ..support.terminal import visible
from ..version import __version__
from .config import Entry

SIGNATURE = "<!-- Published by greedy-tokenizer, which rewrites this file. -->"
EXAMPLE = "Greedy tokenizers take the longest match."

_MARKUP = re.compile(r"[\\`*<\[&|~$]|\b_|_\b|^[-+=#>]")


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(value: object) -> str:
    """A Markdown code span that nothing in the text can close."""
    text = visible(str(value))
    padding = " " if re.search(r"^[` ]|[` ]$", text) else ""
    return f"{_fence(text, 1)}{padding}{text}{padding}{_fence(text, 1)}"


def _prose(text: str) -> str:
    """Markdown that shows the text as it is, in its paragraphs."""
    lines = (visible(" ".join(line.split())) for line in text.strip().splitlines())
    return "\n".join(_MARKUP.sub(r"\\\g<0>", line) for line in lines)


def render_card(repo_id: str, entry: Entry, tokenizer: Any, example: str) -> str:
    origin = tokenizer.origin or {}
    # A saved origin may have been edited, and no key but these may get into the card's metadata.
    license_keys = license_in(origin.get("license", {}))
    own_license = entry.license not in (None, license_keys.get("license"))
    if own_license:
        license_keys = {"license": entry.license}
    tokens = repr(tokenizer.tokenize(example))
    roles = [
        (role, token, getattr(tokenizer, f"{role}_id"))
        for role, token in tokenizer.special_tokens_map.items()
        if isinstance(token, str)
    ]
    # Values are passed to the template and never become part of it, so Jinja in them stays text.
    card = ModelCard.from_template(
        ModelCardData(
            library_name="transformers", tags=["tokenizer", "greedy-tokenizer"], **license_keys
        ),
        template_path=str(HUB_TEMPLATES / "model_card.md"),
        signature=SIGNATURE,
        version=__version__,
        code=_code,
        fence=_fence(tokens + example, 3),
        repo_id=repo_id,
        description=_prose(entry.description),
        origin=origin,
        own_license=own_license and entry.license,
        retired=named_retired_tokens(tokenizer, quote=_code),
        size=f"{len(tokenizer):,}",
        special_tokens=roles,
        example=repr(example),
        tokens=tokens,
        ids=tokenizer.encode(example),
    )
    return f"{card}\n"
