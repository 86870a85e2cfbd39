"""The methods of both classes that load a saved tokenizer, or one of RWKV's repos."""

import json
import logging
from importlib import import_module
from typing import Any

from ..storage.code_files import IS_REMOTE_CODE
from ..storage.files import StrPath, read_json
from ..storage.folders import notice_in
from ..storage.saving import CONFIG_FILE, TOKENIZER_FILE
from ..storage.settings import OLD_EDGES, edge_tokens
from .encoding_methods import EncodingMethods
from .template_methods import FLAGS


class LoadingMethods(EncodingMethods):
    @classmethod
    def from_pretrained(
        cls, pretrained_model_name_or_path: StrPath, *args: Any, **kwargs: Any
    ) -> Any:
        place = pretrained_model_name_or_path
        try:
            return super().from_pretrained(place, *args, **kwargs)
        except ValueError as error:
            # Asked only now, so that other loads make no more requests.
            if tokenizer := open_rwkv(cls, place, kwargs):
                return tokenizer
            if isinstance(error, json.JSONDecodeError):
                name = TOKENIZER_FILE if '"added_tokens"' in error.doc[:200] else CONFIG_FILE
                problem = f"{name} in {place} is not valid JSON, or is cut short: {error}"
                raise ValueError(problem) from None
            if notice := notice_in(error):
                raise ValueError(f"{place}: {notice}") from None
            raise

    @classmethod
    def _loading_options(cls, paths: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
        # The stock class saves flags that it never obeyed, so only the caller's count.
        options: dict[str, Any] = dict.fromkeys(FLAGS) if paths.get("tokenizer_file") else {}
        if edge_tokens(given) and (config := paths.get("tokenizer_config_file")):
            options[OLD_EDGES] = edge_tokens(read_json(config))
        return options | given

    @classmethod
    def convert_to_native_format(cls, **kwargs: Any) -> dict[str, Any]:
        """transformers 5 would take `tokenizer.json` apart here. The constructor reads it whole."""
        return kwargs


def open_rwkv(kind: type[Any], name: StrPath, kwargs: dict[str, Any]) -> Any:
    """None if the repo or folder is not RWKV's. `kwargs` are those of `from_pretrained`."""
    if IS_REMOTE_CODE:
        return None  # the reader downloads files, so it does not travel
    arguments = import_module("..sources.rwkv_repos", __package__).rwkv_arguments(name, kwargs)
    return arguments and kind(**arguments)


def _is_not_about_our_class(record: logging.LogRecord) -> bool:
    """transformers 4 warns that our saved class is the stock one, which is on purpose."""
    message = record.getMessage()
    return not ("is not the same type" in message and "is 'GreedyTokenizer" in message)


logging.getLogger("transformers.tokenization_utils_base").addFilter(_is_not_about_our_class)
