"""The files of a folder that loads anywhere: the tokenizer, its settings, and one code file."""

import json
from typing import Any

from ..support.internals import processor_class_of
from .code_files import AUTO_MAP, CODE_FILE, HUB_TEMPLATES
from .files import MAX_FILE_BYTES
from .saved_format import saved_form
from .settings import (
    MANIFEST,
    NAMED_ROLES,
    ROLE_LIST,
    listed_templates,
    named_templates,
    settings_of,
)
from .small_class import facts_for_small_class

CONFIG_FILE = "tokenizer_config.json"
TOKENIZER_FILE = "tokenizer.json"
CHAT_FILE = "chat_template.jinja"
CHAT_FOLDER = "additional_chat_templates"

# What loading leaves in `init_kwargs`: it describes this machine, or is saved in another form.
_TRANSIENT = {
    *("token", "proxies", "revision", "subfolder", "is_local", "local_files_only", "backend"),
    *("trust_remote_code", "use_fast", "from_slow", "device_map", "files_loaded", "max_len"),
    *("spelling", "chat_template", ROLE_LIST, NAMED_ROLES, "model_specific_special_tokens"),
    # transformers 5.0 fails on the first, and the second names files that we do not write.
    *("fix_mistral_regex", "fast_tokenizer_files"),
}
# In transformers 5 a model's own class, such as GPT2Tokenizer, would keep only our vocabulary and
# give one token for each character. Only such a class looks for this file, and fails on its name.
_NOT_FOR_MODEL_CLASSES = {"gguf_file": "GREEDY-TOKENIZER--LOAD-IT-WITH-AutoTokenizer"}


def saved_files(tokenizer: Any, prefix: str = "", jinja_files: bool = True) -> dict[str, bytes]:
    definition = tokenizer.engine.definition
    plan, saved_settings = saved_form(definition, settings := settings_of(tokenizer))
    document, config = (
        plan.document(portable=True),
        _users_own(tokenizer.init_kwargs) | saved_settings,
    )
    config[MANIFEST]["without_package"] = facts_for_small_class(tokenizer, plan, settings)
    texts = _chat_files(config, jinja_files)
    if config["clean_up_tokenization_spaces"] and document["model"]["type"] == "BPE":
        config["clean_up_tokenization_spaces_for_bpe_even_though_it_will_corrupt_output"] = True
    if processor_class := processor_class_of(tokenizer):
        config["processor_class"] = processor_class
    auto_map = config.get("auto_map")  # a processor has an entry of its own there
    config |= _NOT_FOR_MODEL_CLASSES | {
        "auto_map": (auto_map if isinstance(auto_map, dict) else {}) | {"AutoTokenizer": AUTO_MAP},
        # The class for those who do not trust remote code. It gives the same ids.
        "tokenizer_class": "PreTrainedTokenizerFast",
    }
    texts[TOKENIZER_FILE] = json.dumps(document, ensure_ascii=False) + "\n"
    config = dict(sorted(config.items()))
    texts[CONFIG_FILE] = json.dumps(config, ensure_ascii=False, indent=2) + "\n"
    files = {prefix + name: text.encode() for name, text in texts.items()}
    if (size := len(files[prefix + TOKENIZER_FILE])) > MAX_FILE_BYTES:
        raise ValueError(
            f"{TOKENIZER_FILE} would have {size:,} bytes, and could not be loaded again: the limit "
            f"is {MAX_FILE_BYTES:,}. Use fewer or shorter tokens."
        )
    return files | {CODE_FILE: (HUB_TEMPLATES / CODE_FILE).read_bytes()}


def _chat_files(config: dict[str, Any], as_files: bool) -> dict[str, str]:
    """Takes the chat templates out of the config, or rewrites them in it, as transformers does."""
    templates = config.pop("chat_template", {})
    if templates and not as_files:
        is_one = isinstance(templates, str)
        config["chat_template"] = templates if is_one else listed_templates(templates)
        return {}
    files = {}
    for name, template in named_templates(templates).items():
        if set(name) & set("/\\:"):
            raise ValueError(f"the chat template name {name!r} cannot be a file name")
        files[CHAT_FILE if name == "default" else f"{CHAT_FOLDER}/{name}.jinja"] = template
    return files


def _users_own(init_kwargs: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value
        for name, value in init_kwargs.items()
        if name not in _TRANSIENT
        and not name.startswith("_")
        and not name.endswith(("_token", "_file", "_path", "_dir"))
        and _is_json(value)
    }


def _is_json(value: Any) -> bool:
    try:
        json.dumps(value)
    except (TypeError, ValueError):
        return False
    return value is not None
