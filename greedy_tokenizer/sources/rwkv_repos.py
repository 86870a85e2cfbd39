"""Reads one of RWKV's Hub repos or folders from its data, without the Python wrapper in it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download
from transformers.utils import cached_file

from ..spec.definition import Added
from ..storage.files import StrPath, read_json, read_text
from ..storage.loading import blaming
from ..storage.settings import special_tokens_in
from .documents import Source
from .formats.vocab_file import VocabFile
from .vocab_files import read_vocab_file

HUB_OPTIONS = "revision", "token", "cache_dir", "local_files_only", "force_download"

_RWKV_CONFIG, _RWKV_ROLES = "tokenizer_config.json", "special_tokens_map.json"
_RWKV_ADDED, _RWKV_VOCABS = "added_tokens.json", "*vocab*.txt"
_RWKV_FILES = _RWKV_CONFIG, _RWKV_ROLES, _RWKV_ADDED, _RWKV_VOCABS, "*token*.py", "*.jinja"
_RWKV_SETTINGS = "chat_template", "model_max_length", "padding_side", "truncation_side"


def rwkv_folder(name: StrPath, options: dict[str, Any]) -> Path | None:
    """Where the tokenizer's files are, or None if it is not RWKV's. Takes `from_pretrained`'s."""
    hub = {option: options[option] for option in HUB_OPTIONS if option in options}
    folder = Path(name, subfolder := options.get("subfolder") or "")
    config = cached_file(
        name, _RWKV_CONFIG, subfolder=subfolder, _raise_exceptions_for_missing_entries=False, **hub
    )
    if config is None:
        return folder if any(folder.glob("rwkv_vocab*.txt")) else None
    if "rwkv" not in ".".join(_wrapper_of(read_json(config))).lower():
        return None
    if folder.is_dir():
        return folder
    patterns = [Path(subfolder, pattern).as_posix() for pattern in _RWKV_FILES]
    return Path(snapshot_download(str(name), allow_patterns=patterns, **hub), subfolder)


def _wrapper_of(config: Any) -> tuple[str, str]:
    """The names of the module and the class that `AutoTokenizer` would run."""
    config = config if isinstance(config, dict) else {}
    classes = config.get("auto_map") or {}
    classes = classes.get("AutoTokenizer", []) if isinstance(classes, dict) else classes
    module, _, kind = str(next(filter(None, classes), config.get("tokenizer_class"))).rpartition(
        "."
    )
    return module, kind


def source_of_rwkv_folder(folder: Path) -> Source:
    config, roles, ids = (
        read_json(folder / name) if (folder / name).exists() else {}
        for name in (_RWKV_CONFIG, _RWKV_ROLES, _RWKV_ADDED)
    )
    with blaming(folder):
        # As in transformers, the two older files count for less once the config lists the ids.
        given = roles | config if "added_tokens_decoder" in config else config | roles
        settings = {
            name: _plain_tokens(value) if name not in _RWKV_SETTINGS else value
            for name, value in given.items()
            if name.endswith(("_token", "_special_tokens")) or name in _RWKV_SETTINGS
        }
        special = set(special_tokens_in(settings))
        listed = {i: Added(text, special=text in special) for text, i in ids.items()}
        listed |= {int(i): Added.of(t) for i, t in config.get("added_tokens_decoder", {}).items()}

    templates = {p.stem: read_text(p) for p in folder.glob("additional_chat_templates/*.jinja")}
    if (default := folder / "chat_template.jinja").exists():
        templates["default"] = read_text(default)
    if templates:
        only_default = templates.keys() == {"default"}
        settings["chat_template"] = templates["default"] if only_default else templates

    names = [settings[role] for role in ("bos_token", "eos_token") if settings.get(role)]
    module, kind = _wrapper_of(config)
    if kind == "RwkvTokenizer":
        names.append("<|rwkv_tokenizer_end_of_text|>")
    source = read_vocab_file(VocabFile(_vocab_path(folder, module), listed, names))
    return replace(source, settings=source.settings | settings)


def _plain_tokens(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_plain_tokens, value))
    return value.get("content", value) if isinstance(value, dict) else value


def _vocab_path(folder: Path, module: str) -> Path:
    paths = sorted(folder.glob(_RWKV_VOCABS))
    if len(paths) > 1:  # the wrapper names the one that it opens
        code = "".join(read_text(path) for path in folder.glob("*.py") if path.stem == module)
        paths = [path for path in paths if f'"{path.name}"' in code.replace("'", '"')] or paths
    if len(paths) != 1:
        found = ", ".join(path.name for path in paths) or "none"
        raise ValueError(
            f"{folder} needs one vocabulary, such as rwkv_vocab_v20230424.txt, but has {found}"
        )
    return paths[0]
