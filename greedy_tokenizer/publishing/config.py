"""What to publish: the entries of a TOML list, or the one that a command line describes."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from huggingface_hub.utils import validate_repo_id
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from ..opening.chat_template import read_chat_template
from ..opening.tokenizer import open_greedy
from ..storage.files import read_text


def _repo_id(text: str) -> str:
    validate_repo_id(text)
    return text


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


Lower = BeforeValidator(_lower)
Token = Annotated[str, Field(min_length=1)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class MockOptions(_Table):
    substitute_space: bool | None = None
    add_prefix_space: bool | None = None
    keep_word_boundaries: bool = False
    retire_tokens: bool = True


class TokenOverrides(_Table):
    bos_token: Token | None = None
    eos_token: Token | None = None
    unk_token: Token | None = None
    sep_token: Token | None = None
    pad_token: Token | None = None
    cls_token: Token | None = None
    mask_token: Token | None = None
    additional_special_tokens: list[Token] | None = None
    add_bos_token: bool | None = None
    add_eos_token: bool | None = None


class Entry(_Table):
    id: Annotated[str, AfterValidator(_repo_id)]
    source: Annotated[str, Field(min_length=1)]
    revision: str | None = None
    trust_remote_code: bool = False
    license: Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9.+_-]*$"), Lower] | None = None
    visibility: Annotated[Literal["private", "public"], Lower] | None = None
    description: str = ""
    chat_template: str | None = None  # a file's name, which `read_entries` replaces by its text
    mock: MockOptions = MockOptions()
    tokens: TokenOverrides = TokenOverrides()

    @property
    def name(self) -> str:
        return self.id.rpartition("/")[2]


_INNER_TABLES: dict[str, type[_Table]] = {"mock": MockOptions, "tokens": TokenOverrides}
_FILE_ENDINGS = (".txt", ".json", ".model", ".tiktoken")


def entry_for_folder(folder: Path, repo_id: str, keys: dict[str, Any]) -> Entry:
    if not folder.exists():
        raise FileNotFoundError(f"there is no folder {folder}")
    try:
        entry = Entry(id=repo_id, source=str(folder), **keys)
    except ValidationError as error:
        problem = error.errors()[0]
        name = "REPO_ID" if problem["loc"] == ("id",) else f"--{problem['loc'][0]}"
        raise ValueError(f"{name}: {problem['msg'].removeprefix('Value error, ')}") from None
    # A list asks for mocks, but whoever names a folder expects the repo to give that folder's ids.
    open_greedy(entry.source, None, False)
    return entry


def read_entries(path: Path, only: Sequence[str] = ()) -> list[Entry]:
    """Reports all mistakes at once. Local sources and templates are relative to the file."""
    try:
        document = tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ValueError(f"{path} is not valid TOML: {error}") from None
    tables = document.pop("repo", None)
    mistakes = [
        f"key {key!r} is outside any [[repo]], the only table of a list" for key in document
    ]
    if not isinstance(tables, list) or not tables:
        mistakes.append("there is no [[repo]] entry")
    entries: list[Entry] = []
    for number, table in enumerate(tables if isinstance(tables, list) else [], 1):
        named = isinstance(table, dict) and "id" in table
        label = f"entry {number}" + (f" ({table['id']})" if named else "")
        try:
            entry = Entry.model_validate(table)
        except ValidationError as error:
            problems = [_problem(e["loc"], e["type"], e["msg"]) for e in error.errors()]
        else:
            problems = _locate_source(entry, path.parent) + _read_template(entry, path.parent)
            # The Hub ignores case, and a dry run names each folder after the repo.
            if any(entry.name.lower() == other.name.lower() for other in entries):
                problems.append(("id", "an earlier entry has the same name"))
            entries.append(entry)
        mistakes += [f"{label}, key {key!r}: {problem}" for key, problem in problems]
    if mistakes:
        raise ValueError(f"{path}: {'; '.join(mistakes)}")
    for name in only:
        if not any(name in (entry.id, entry.name) for entry in entries):
            raise ValueError(
                f"no entry is called {name}; there are {', '.join(e.id for e in entries)}"
            )
    return [entry for entry in entries if not only or {entry.id, entry.name} & set(only)]


def _problem(keys: tuple[int | str, ...], kind: str, message: str) -> tuple[str, str]:
    if kind == "extra_forbidden":
        table = _INNER_TABLES[str(keys[0])] if len(keys) > 1 else Entry
        message = f"there is no such key, only {', '.join(table.model_fields)}"
    elif kind == "model_type":
        message = "it must be a table"
    return ".".join(map(str, keys)) or "repo", message


def _read_template(entry: Entry, folder: Path) -> list[tuple[str, str]]:
    if entry.chat_template is None:
        return []
    try:
        entry.chat_template = read_chat_template(folder / Path(entry.chat_template).expanduser())
    except (OSError, ValueError) as error:
        return [("chat_template", str(error))]
    return []


def _locate_source(entry: Entry, folder: Path) -> list[tuple[str, str]]:
    local = folder / Path(entry.source).expanduser()
    if local.exists():
        entry.source = str(local.absolute())
        return [("revision", "only a source on the Hub has one")] if entry.revision else []
    try:
        validate_repo_id(entry.source)
    except ValueError:
        return [("source", "it is no file, folder or Hub id")]
    if Path(entry.source).exists() or local.suffix.lower() in _FILE_ENDINGS:
        return [("source", "there is no such file or folder beside the list")]
    return []
