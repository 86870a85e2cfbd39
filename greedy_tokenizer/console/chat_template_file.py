"""Reads the chat template in a file that a user names."""

from pathlib import Path

from jinja2 import TemplateSyntaxError
from transformers import PreTrainedTokenizerBase
from transformers.utils.chat_template_utils import render_jinja_template

from ..storage.files import read_text

_CHAT = [{"role": "user", "content": "Hello"}]


def read_chat_template(path: Path) -> str:
    """The Jinja text, once transformers' sandbox has written a user's message with it."""
    if not path.is_file():
        raise FileNotFoundError(f"the chat template {path} is not a file")
    template = read_text(path).replace("\r\n", "\n").replace("\r", "\n")
    roles = dict.fromkeys(PreTrainedTokenizerBase.SPECIAL_TOKENS_ATTRIBUTES, "")
    try:
        render_jinja_template([_CHAT], chat_template=template, **roles)
    except TemplateSyntaxError as error:
        raise ValueError(f"{path}, line {error.lineno}: not valid Jinja: {error.message}") from None
    except Exception as error:
        raise ValueError(f"the chat template {path} fails on a user's message: {error}") from None
    return template
