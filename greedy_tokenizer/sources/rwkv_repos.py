"""Reads one of RWKV's Hub repos or folders from its data, without the Python wrapper in it."""

from functools import partial
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download
from transformers.utils import cached_file

from ..definition.definition import Added
from ..storage.files import StrPath, blaming, read_json, read_text
from ..storage.settings import special_tokens_in
from ..support.internals import NONE_IF_MISSING
from .formats.vocab_file import VocabFile, chat_setting
from .vocab_files import read_vocab_file

_HUB_OPTIONS = "revision", "token", "cache_dir", "local_files_only", "force_download"
_LOADING_OPTIONS = *_HUB_OPTIONS, "subfolder", "proxies", "trust_remote_code", "use_fast"

_CONFIG, _ROLES, _ADDED = "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"
_VOCABULARIES = "*vocab*.txt"
_DOWNLOADED = _CONFIG, _ROLES, _ADDED, _VOCABULARIES, "*token*.py", "*.jinja"
_KEPT_SETTINGS = (
    "chat_template",
    "clean_up_tokenization_spaces",
    "model_max_length",
    "padding_side",
    "truncation_side",
)


def open_rwkv(kind: type[Any], name: StrPath, kwargs: dict[str, Any]) -> Any:
    """None if the repo or folder is not RWKV's. `kwargs` are those of `from_pretrained`."""
    folder = _rwkv_folder(name, kwargs)
    if folder is None:
        return None
    config, roles, ids = (_optional_json(folder / file) for file in (_CONFIG, _ROLES, _ADDED))
    with blaming(folder):
        # As in transformers, the config wins over the two older files if it lists the ids.
        settings = _settings(roles | config if "added_tokens_decoder" in config else config | roles)
        special = set(special_tokens_in(settings))
        listed = {token_id: Added(text, special=text in special) for text, token_id in ids.items()}
        listed |= {int(i): Added.of(t) for i, t in config.get("added_tokens_decoder", {}).items()}

    module, wrapper = _wrapper_of(config)
    names_for_zero = [settings[role] for role in ("bos_token", "eos_token") if settings.get(role)]
    if wrapper == "RwkvTokenizer":
        names_for_zero.append("<|rwkv_tokenizer_end_of_text|>")
    source = read_vocab_file(VocabFile(_vocabulary_in(folder, module), listed, names_for_zero))
    arguments = {
        "origin": {"kind": "vocabulary"},
        "vocab": source.definition,
        "name_or_path": str(name),
        **source.settings,
        **settings,
        **chat_setting(_template_files(folder)),
        **{key: value for key, value in kwargs.items() if key not in _LOADING_OPTIONS},
    }
    return kind(**arguments)


def _rwkv_folder(name: StrPath, kwargs: dict[str, Any]) -> Path | None:
    hub = {option: kwargs[option] for option in _HUB_OPTIONS if option in kwargs}
    subfolder = kwargs.get("subfolder") or ""
    folder = Path(name, subfolder)
    fetch = partial(cached_file, name, subfolder=subfolder, **NONE_IF_MISSING, **hub)
    if (config := fetch(_CONFIG)) is None:
        return folder if any(folder.glob("rwkv_vocab*.txt")) else None
    if "rwkv" not in ".".join(_wrapper_of(read_json(config))).lower():
        return None
    if not folder.is_dir():
        patterns = [Path(subfolder, pattern).as_posix() for pattern in _DOWNLOADED]
        folder = Path(snapshot_download(str(name), allow_patterns=patterns, **hub), subfolder)
    # Some classes with RWKV in their name run on an ordinary `tokenizer.json`.
    return folder if any(folder.glob(_VOCABULARIES)) or not fetch("tokenizer.json") else None


def _optional_json(path: Path) -> Any:
    return read_json(path) if path.exists() else {}


def _wrapper_of(config: Any) -> tuple[str, str]:
    """The names of the module and the class that `AutoTokenizer` would run."""
    config = config if isinstance(config, dict) else {}
    classes = config.get("auto_map") or {}
    classes = classes.get("AutoTokenizer", []) if isinstance(classes, dict) else classes
    wrapper = str(next(filter(None, classes), config.get("tokenizer_class")))
    module, _, kind = wrapper.rpartition("--")[2].rpartition(".")  # it may be in another repo
    return module, kind


def _settings(given: dict[str, Any]) -> dict[str, Any]:
    def as_text(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(as_text, value))
        return value.get("content", value) if isinstance(value, dict) else value

    roles = {k: as_text(v) for k, v in given.items() if k.endswith(("_token", "_special_tokens"))}
    return roles | {key: given[key] for key in _KEPT_SETTINGS if key in given}


def _template_files(folder: Path) -> dict[str, str]:
    paths = {path.stem: path for path in folder.glob("additional_chat_templates/*.jinja")}
    paths["default"] = folder / "chat_template.jinja"
    return {name: read_text(path) for name, path in paths.items() if path.exists()}


def _vocabulary_in(folder: Path, wrapper: str) -> Path:
    paths = sorted(folder.glob(_VOCABULARIES))
    if len(paths) > 1:  # the wrapper's text names the one that it opens
        code = "".join(read_text(path) for path in folder.glob("*.py") if path.stem == wrapper)
        paths = [path for path in paths if f'"{path.name}"' in code.replace("'", '"')] or paths
    if len(paths) != 1:
        found = ", ".join(path.name for path in paths) or "none"
        raise ValueError(
            f"{folder} needs one vocabulary, such as rwkv_vocab_v20230424.txt, but has {found}"
        )
    return paths[0]
