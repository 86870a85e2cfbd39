r"""A GGUF for llama.cpp, whose tokenizer type `rwkv` is the longest match over bytes.

token              written as     type
b" \xe4"           " \xe4"        normal, with escapes that llama.cpp undoes
special "<s>"      "<s>"          control, which llama.cpp cuts out as it is written
hole at id 7       "[PAD\xff7]"   unused. llama.cpp matches these too, but no text has that byte.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from string import hexdigits
from typing import Any

from ..definition.definition import Added
from ..sources.formats.gguf_vocab import GGUF_ROLES, gguf_package, open_gguf
from ..storage.settings import listed_templates
from .byte_matchers import beyond_byte_matching
from .gguf_models import copy_with_tokenizer, rows_for
from .job import ExportJob, examples, overlapping

# `<` and `[` are escaped too, or llama.cpp would make control tokens of `</s>`, `[PAD]` and kin.
_TO_ESCAPE = re.compile(r"[^ -~]|[\\<\[]")
# llama.cpp needs each token written differently, even if two ids have the same bytes. It ignores an
# unfinished escape at the end of a token, so these endings tell such tokens apart.
_SILENT_ENDINGS = ["", "\\", r"\x", *(rf"\x{digit}" for digit in hexdigits)]
# llama.cpp strips the white space beside special tokens if a model's name has one of these in it.
_STRIPPING_NAMES = re.compile(r"(phi)-?(3)|(modern)-(bert)", re.IGNORECASE)
_STRIPS_BEFORE_MASK = re.compile(
    "nomic-bert-moe|jina-bert-v3"
)  # and it does for these architectures


def write(job: ExportJob, path: Path) -> None:
    job.refuse([*beyond_byte_matching(job), *_added_token_obstacles(job)])
    if job.model is None:
        _write_vocabulary(job, path, "llama", len(job.tokenizer))  # any known architecture will do
        return
    model, vocabulary = open_gguf(job.model), path.with_name("vocabulary")
    rows = rows_for(model, job.model, len(job.tokenizer))
    architecture = model.fields["general.architecture"].contents()
    if _STRIPS_BEFORE_MASK.search(architecture) and "<mask>" in job.definition.added_ids:
        job.refuse(
            [f"'<mask>', before which llama.cpp strips white space in a {architecture} model"]
        )
    _write_vocabulary(job, vocabulary, architecture, rows, _harmless_name(job, model))
    copy_with_tokenizer(model, job.model, vocabulary, path)
    if "tokenizer.chat_template" in model.fields and not job.tokenizer.chat_template:
        job.notes.append("The model had a chat template. The tokenizer, and so the copy, has none.")


def _harmless_name(job: ExportJob, model: Any) -> str:
    """The model's name, respelled if llama.cpp would change the ids because of it."""
    old = model.fields["general.name"].contents() if "general.name" in model.fields else ""
    new = _STRIPPING_NAMES.sub(lambda found: " ".join(filter(None, found.groups())), old)
    if new != old:
        job.notes.append(
            f"The copy's general.name is {new!r}. For a model called {old!r}, llama.cpp would "
            "strip the white space beside special tokens."
        )
    return new


def _write_vocabulary(
    job: ExportJob, path: Path, architecture: str, size: int, model_name: str = ""
) -> None:
    writer = gguf_package().GGUFWriter(path, architecture)
    writer.add_name(model_name)  # which writes no key for an empty name
    names, kinds = zip(*_tokens(job, size), strict=True)
    writer.add_tokenizer_model("rwkv")
    writer.add_token_list(names)
    writer.add_token_types(kinds)
    for role, token_id in _role_ids(job).items():
        writer.add_uint32(GGUF_ROLES[role], token_id)
    # The type `rwkv` never adds BOS or EOS. With these flags set, llama.cpp would count on it, and
    # take both tokens out of chat prompts.
    writer.add_add_bos_token(False)
    writer.add_add_eos_token(False)
    if templates := job.tokenizer.chat_template:
        writer.add_chat_template(listed_templates(templates))
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
    finally:
        writer.close()


def _tokens(job: ExportJob, size: int) -> Iterator[tuple[str, int]]:
    kinds, added = gguf_package().TokenType, job.definition.added
    entries, taken = job.definition.token_bytes, set(job.definition.added_ids)
    for token_id in range(size):
        if token := added.get(token_id):
            yield token.content, kinds.CONTROL if token.special else kinds.USER_DEFINED
        elif token_id < len(entries) and (data := entries[token_id]):
            name = _TO_ESCAPE.sub(lambda char: rf"\x{ord(char[0]):02x}", data.decode("latin-1"))
            free = next((name + end for end in _SILENT_ENDINGS if name + end not in taken), "")
            if not free:
                job.refuse([f"more than {len(_SILENT_ENDINGS)} ids for the token {data!r}"])
            taken.add(free)
            yield free, kinds.NORMAL
        else:
            yield rf"[PAD\xff{token_id}]", kinds.UNUSED


def _role_ids(job: ExportJob) -> dict[str, int]:
    ids: dict[str, Any] = {role: getattr(job.tokenizer, f"{role}_id", None) for role in GGUF_ROLES}
    # RWKV's chat models end a turn with a blank line, and must still stop at the end of a text.
    if ids["eot_token"] is None and ids["bos_token"] == 0 and 0 in job.definition.added:
        ids["eot_token"] = None if ids["eos_token"] in (None, *job.definition.added) else 0
    return {role: token_id for role, token_id in ids.items() if token_id is not None}


def _added_token_obstacles(job: ExportJob) -> Iterator[str]:
    added = list(job.definition.added.values())
    if job.tokenizer.split_special_tokens:
        yield "its setting split_special_tokens (set it to False, and save again)"
    if unwritable := [t.content for t in added if "\\" in t.content or "\0" in t.content]:
        yield f"the backslash or NUL in the added tokens {examples(unwritable)}"
    if {"</s>", "<|tool_response>"} <= job.definition.added_ids.keys():
        yield "'</s>', which llama.cpp takes for an ordinary token beside '<|tool_response>'"
    for left, right in overlapping(added):
        if not _is_cut_first(left, right):
            yield f"the added tokens {left.content!r} and {right.content!r}, which can overlap"
            break


def _is_cut_first(left: Added, right: Added) -> bool:
    """Whether llama.cpp also prefers `left`: it takes the longest token first, not the leftmost."""
    is_run = len(set(left.content + right.content)) == 1
    is_longer = len(left.content.encode()) > len(right.content.encode())
    return left.normalized == right.normalized and (left is right or is_run or is_longer)
