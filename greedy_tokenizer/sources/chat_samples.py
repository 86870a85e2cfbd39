r"""Writes short chats with a chat template, to show the text that the template itself adds.

    <|im_start|>user\nI<|im_end|>\n<|im_start|>assistant\n

Every message says "I", which is one token in any vocabulary. So if two tokenizers split a sample
differently, the template's own text is the cause.
"""

import re
from collections.abc import Mapping
from itertools import product
from typing import Any

from transformers.utils.chat_template_utils import render_jinja_template

from ..storage.settings import named_templates

MAX_SAMPLE_CHARS = 2**15
MAX_SAMPLE_ROLES = 16

# Today's date is not the template's own text, and must not decide a tokenizer's ids.
_WITHOUT_DATE = "{% macro strftime_now(format) %}1{% endmacro %}\n"
# Templates for tools and for retrieval fail without these. Others would describe them.
_EMPTY_LISTS: dict[str, Any] = {"tools": [], "documents": []}
_TESTED_ROLE = re.compile(r"""role\W{0,4}==\s*['"](\w+)['"]""")


def chat_samples(templates: str | Mapping[str, str], special_tokens: dict[str, Any]) -> list[str]:
    """Of one template or of named ones. Raises what a template raises if it writes no chat."""
    listed = named_templates(templates).values()
    samples = [sample for template in listed for sample in _samples_of(template, special_tokens)]
    if max(map(len, samples), default=0) > MAX_SAMPLE_CHARS:
        raise ValueError(f"it writes more than the limit of {MAX_SAMPLE_CHARS:,} characters")
    return list(dict.fromkeys(samples))


def _samples_of(template: str, special_tokens: dict[str, Any]) -> list[str]:
    errors: list[Exception] = []

    def write(roles: list[str], prompts: bool) -> str:
        chat = [{"role": role, "content": "I"} for role in roles]
        for lists in {}, _EMPTY_LISTS:
            try:
                (text,), _ = render_jinja_template(
                    [chat],
                    chat_template=_WITHOUT_DATE + template,
                    add_generation_prompt=prompts,
                    **lists | special_tokens,
                )
                return text
            except Exception as error:  # most templates refuse some roles, or some orders
                errors.append(error)
        return ""

    roles = list(dict.fromkeys(["user", "tool", *_TESTED_ROLE.findall(template)]))
    chats = [["user"], ["user", "assistant"]]
    chats += [["user", "assistant", role] for role in roles[:MAX_SAMPLE_ROLES] if role != "system"]
    samples = []
    for chat, prompts in product(chats, (True, False)):
        with_system, without = write(["system", *chat], prompts), write(chat, prompts)
        # Words that come only without a system message are a default one, and that is content.
        has_default = with_system and not _letter_runs(without) <= _letter_runs(with_system)
        samples += [with_system] if has_default else [with_system, without]
    if errors and not any(samples):
        raise errors[0]
    return list(filter(None, samples))


def _letter_runs(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))
