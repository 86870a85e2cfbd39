"""Two forms of command line that typer has no way to declare."""

import re
from typing import Any

from typer.core import TyperCommand

_DASHED_TEXT = re.compile(r"-[\d.]+,?$|-[^=]*\s")


class DashedArguments(TyperCommand):
    """Takes "-5" and "- a list item" for arguments, although they begin as options do."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        wants_value = {
            flag for p in self.params if not getattr(p, "is_flag", True) for flag in p.opts
        }
        texts = [
            word
            for before, word in zip(["", *args], args, strict=False)
            if _DASHED_TEXT.match(word) and before not in wants_value
        ]
        if texts and "--" not in args:
            args = [*(argument for argument in args if argument not in texts), "--", *texts]
        return super().parse_args(ctx, args)


class BareModelOption(TyperCommand):
    """Lets `--model` stand without a value."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words = [
            "--model=" if word == "--model" and following.startswith("-") else word
            for word, following in zip(args, [*args[1:], "-"], strict=False)
        ]
        return super().parse_args(ctx, words)
