"""Reads the chat template in a file that a user names."""

import re
from pathlib import Path

from jinja2 import TemplateSyntaxError
from transformers import PreTrainedTokenizerBase
from transformers.utils.chat_template_utils import render_jinja_template

from ..storage.files import read_text

_QUESTION = {"role": "user", "content": "12345"}  # as no filter for letter case changes it
_SYSTEM = {"role": "system", "content": "Be brief."}
_JSON_OBJECT = re.compile(r'\s*\{\s*"')


def read_chat_template(path: Path) -> str:
    """The Jinja text, once transformers' sandbox has written a user's message with it."""
    if not path.is_file():
        raise FileNotFoundError(f"the chat template {path} is not a file")
    template = re.sub(r"\r\n?", "\n", read_text(path))
    if _JSON_OBJECT.match(template) and '"chat_template"' in template:
        raise ValueError(f"{path} is JSON. Save the template in it as a Jinja file of its own.")
    roles = dict.fromkeys(PreTrainedTokenizerBase.SPECIAL_TOKENS_ATTRIBUTES, "")
    for chat in [_SYSTEM, _QUESTION], [_QUESTION]:  # a template may insist on either
        try:
            (text,), _ = render_jinja_template(
                [chat], chat_template=template, add_generation_prompt=True, **roles
            )
        except TemplateSyntaxError as error:
            raise ValueError(f"{path}, line {error.lineno}: not Jinja: {error.message}") from None
        except Exception as error:
            problem = f"fails on a user's message: {error}"
            continue
        if _QUESTION["content"] in text:
            return template
        problem = "never writes the content of `messages`"
    raise ValueError(f"the chat template {path} {problem}")
