"""Lets `from_pretrained` of both classes open RWKV's repos and folders."""

from typing import Any

from transformers import PreTrainedTokenizerBase

from ..sources.mocking import make_greedy
from ..sources.rwkv_repos import HUB_OPTIONS, rwkv_folder, source_of_rwkv_folder
from ..storage.files import StrPath

_NOT_FOR_THE_CONSTRUCTOR = *HUB_OPTIONS, "subfolder", "proxies", "trust_remote_code", "use_fast"


class RwkvMethods(PreTrainedTokenizerBase):
    @classmethod
    def from_pretrained(
        cls, pretrained_model_name_or_path: StrPath, *args: Any, **kwargs: Any
    ) -> Any:
        try:
            return super().from_pretrained(pretrained_model_name_or_path, *args, **kwargs)
        except ValueError:  # asked only now, so that other loads make no more requests
            tokenizer = open_rwkv(cls, pretrained_model_name_or_path, kwargs)
            if tokenizer is None:
                raise
            return tokenizer


def open_rwkv(kind: type[Any], name: StrPath, kwargs: dict[str, Any]) -> Any:
    """None if the repo or folder is not RWKV's. `kwargs` are those of `from_pretrained`."""
    if (folder := rwkv_folder(name, kwargs)) is None:
        return None
    overrides = {key: value for key, value in kwargs.items() if key not in _NOT_FOR_THE_CONSTRUCTOR}
    overrides["name_or_path"] = str(name)
    return kind(**make_greedy(source_of_rwkv_folder(folder), **overrides))
