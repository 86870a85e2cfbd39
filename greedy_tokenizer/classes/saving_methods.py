"""The methods of both classes that load, save and copy a tokenizer."""

import copy
import json
import logging
import operator
from pathlib import Path
from typing import Any, Self

from transformers.dynamic_module_utils import init_hf_modules

from ..storage.files import StrPath
from ..storage.hub import push_files
from ..storage.saving import TOKENIZER_FILE, save_folder, saved_files
from .encoding_methods import EncodingMethods


class SavingMethods(EncodingMethods):
    @classmethod
    def convert_to_native_format(cls, **kwargs: Any) -> dict[str, Any]:
        """transformers 5 would take `tokenizer.json` apart here. The constructor reads it whole."""
        return kwargs

    @classmethod
    def from_pretrained(
        cls, pretrained_model_name_or_path: StrPath, *args: Any, **kwargs: Any
    ) -> Any:
        try:
            return super().from_pretrained(pretrained_model_name_or_path, *args, **kwargs)
        except json.JSONDecodeError as error:
            name = (
                TOKENIZER_FILE if '"added_tokens"' in error.doc[:200] else "tokenizer_config.json"
            )
            raise ValueError(
                f"{name} in {pretrained_model_name_or_path} is not valid JSON, or is cut short: "
                f"{error}"
            ) from None

    def save_pretrained(
        self,
        save_directory: StrPath,
        legacy_format: bool | None = None,
        filename_prefix: str | None = None,
        push_to_hub: bool = False,
        **kwargs: Any,
    ) -> tuple[str, ...]:
        """Write a folder that loads with either class, and without this package."""
        folder, prefix = Path(save_directory), f"{filename_prefix}-" if filename_prefix else ""
        files = saved_files(self, self.engine, prefix, kwargs.get("save_jinja_files", True))
        save_folder(folder, files, prefix)
        if push_to_hub:
            push_files(files, kwargs.pop("repo_id", None) or folder.resolve().name, **kwargs)
        return tuple(
            str(folder / name) for name in sorted(files, key=lambda name: name.endswith(".py"))
        )

    def push_to_hub(self, repo_id: str, **kwargs: Any) -> Any:
        """Upload the files of `save_pretrained` in one commit. A new repo is private by default."""
        return push_files(saved_files(self, self.engine), repo_id, **kwargs)

    def __getstate__(self) -> dict[str, Any]:
        # Which warnings were shown must not change the fingerprint that `datasets` takes.
        return self.__dict__ | {"deprecation_warnings": {}}

    def __copy__(self) -> Self:
        return _rebuilt(type(self), self.__getstate__())

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return _rebuilt(type(self), copy.deepcopy(self.__getstate__(), memo))

    def __reduce__(self) -> tuple[Any, ...]:
        rebuild = _Call(_rebuilt, type(self), self.__getstate__())
        if not __name__.startswith("transformers_modules."):
            return rebuild.__reduce__()
        # Another process can import remote code only after transformers has extended its path.
        return operator.getitem, ((_Call(init_hf_modules), rebuild), 1)


class _Call:
    """Unpickles as the result of a call."""

    def __init__(self, function: Any, *args: Any) -> None:
        self._recipe = function, args

    def __reduce__(self) -> tuple[Any, ...]:
        return self._recipe


def _rebuilt(kind: type[Any], state: dict[str, Any]) -> Any:
    tokenizer = object.__new__(kind)
    tokenizer.__dict__.update(state)
    return tokenizer


def _is_not_about_our_class(record: logging.LogRecord) -> bool:
    """transformers 4 warns that our saved class is the stock one, which is on purpose."""
    message = record.getMessage()
    return not ("is not the same type" in message and "is 'GreedyTokenizer" in message)


logging.getLogger("transformers.tokenization_utils_base").addFilter(_is_not_about_our_class)
