"""Lets `from_pretrained` of both classes open RWKV's repos and folders."""

from importlib import import_module
from typing import Any

from transformers import PreTrainedTokenizerBase

from ..storage.code_files import IS_REMOTE_CODE
from ..storage.files import StrPath


class RwkvMethods(PreTrainedTokenizerBase):
    @classmethod
    def from_pretrained(
        cls, pretrained_model_name_or_path: StrPath, *args: Any, **kwargs: Any
    ) -> Any:
        try:
            return super().from_pretrained(pretrained_model_name_or_path, *args, **kwargs)
        except ValueError:  # asked only now, so that other loads make no more requests
            if tokenizer := open_rwkv(cls, pretrained_model_name_or_path, kwargs):
                return tokenizer
            raise


def open_rwkv(kind: type[Any], name: StrPath, kwargs: dict[str, Any]) -> Any:
    """None if the repo or folder is not RWKV's. `kwargs` are those of `from_pretrained`."""
    if IS_REMOTE_CODE:
        return None  # the reader downloads files, so it does not travel
    arguments = import_module("..sources.rwkv_repos", __package__).rwkv_arguments(name, kwargs)
    return arguments and kind(**arguments)
