"""Puts the library's errors in the words of the command line.

"Pass trust_remote_code=True."  ->  "Pass --trust-remote-code."
"Set unk_token."                ->  "Set --unk-token.", or in `show`: "Set `mock --unk-token`."
"""

import re
from collections.abc import Mapping
from typing import Any

# A keyword such as `unk_token`, but not inside quotes or a path, where it is the user's own text.
_KEYWORD = re.compile(
    r"""(?<![^\s(])`?(?P<name>[a-z]+(?:_[a-z]+)+)(?P<value>=(?:True|False)?)?`?"""
    r"""(?=[.,:;)]*(?:\s|$)|(?<==))"""
)


def with_flags(message: str, commands: Mapping[str, Any], running: str | None) -> str:
    own = _flags(commands[running]) if running else []
    # A command that opens a tokenizer can be given its mock instead, so `mock`'s flags help there.
    # In `publish`, the keywords are keys of the user's list, and stay as they are.
    of_mock = _flags(commands["mock"]) if "--trust-remote-code" in own else []

    def flag_for(keyword: re.Match[str]) -> str:
        prefix = "--no-" if keyword["value"] == "=False" else "--"
        flag = prefix + keyword["name"].replace("_", "-")
        return flag if flag in own else f"`mock {flag}`" if flag in of_mock else keyword[0]

    return _KEYWORD.sub(flag_for, message)


def _flags(command: Any) -> list[str]:
    return [flag for option in command.params for flag in (*option.opts, *option.secondary_opts)]
