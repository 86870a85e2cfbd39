"""The methods of both classes that save and copy a tokenizer."""

import copy
import operator
import warnings
from pathlib import Path
from typing import Any, Self

from transformers.dynamic_module_utils import init_hf_modules

from ..storage.files import StrPath
from ..storage.folders import save_folder
from ..storage.pushing import FOR_WEIGHTS, push_files
from ..storage.saving import saved_files
from .loading_methods import LoadingMethods


class SavingMethods(LoadingMethods):
    def save_pretrained(
        self,
        save_directory: StrPath,
        legacy_format: bool | None = None,
        filename_prefix: str | None = None,
        push_to_hub: bool = False,
        *,
        save_jinja_files: bool = True,
        **kwargs: Any,
    ) -> tuple[str, ...]:
        """Write a folder that loads with either class, and without this package.

        With `push_to_hub=True`, it takes `repo_id` and the keywords of `push_to_hub`.
        """
        folder, prefix = Path(save_directory), f"{filename_prefix}-" if filename_prefix else ""
        unused = [] if push_to_hub else sorted(kwargs.keys() - FOR_WEIGHTS)
        # No error, because pipelines and trainers hand on whatever they give to their model.
        for name in ["legacy_format", *unused] if legacy_format else unused:
            warnings.warn(f"save_pretrained has no use for {name}= here", stacklevel=2)
        files = saved_files(self, prefix, save_jinja_files)
        save_folder(folder, files)
        if push_to_hub:
            push_files(files, kwargs.pop("repo_id", None) or folder.resolve().name, **kwargs)
        return tuple(str(folder / name) for name in files)

    def push_to_hub(
        self, repo_id: str, *args: Any, save_jinja_files: bool = True, **kwargs: Any
    ) -> Any:
        """As the stock method, but a new repo is private by default, and gets no empty card."""
        files = saved_files(self, jinja_files=save_jinja_files)
        return push_files(files, repo_id, *args, **kwargs)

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
