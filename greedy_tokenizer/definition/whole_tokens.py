"""The step that keeps some tokens whole, as SentencePiece does with its user-defined pieces.

With `<a>` kept whole, `ok.<a>` is cut into `ok.` and `<a>`, so that a token `.<` cannot break it.
"""

import re
from collections.abc import Iterable

from .components import Step, split

_ESCAPED_TEXT = r"(?:\\[^0-9A-Za-z]|[^\\.^$*+?{}\[\]()|])+"


def keeping_whole(literals: Iterable[str]) -> Step:
    """A `Split` on the literals, written as transformers 5 writes it."""
    return split("|".join(map(re.escape, sorted(literals, key=len, reverse=True))))


def literals_in(step: Step) -> list[str] | None:
    """What the step keeps whole, or None if it is another kind of step."""
    pattern = step.get("pattern", {}).get("Regex", "")
    escaped = re.findall(_ESCAPED_TEXT, pattern)
    if not escaped or step != split("|".join(escaped)):
        return None
    return [re.sub(r"(?s)\\(.)", r"\1", literal) for literal in escaped]
