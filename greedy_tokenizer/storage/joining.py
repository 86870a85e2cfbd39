"""Joins the modules that a saved tokenizer needs into two files, as transformers loads no packages.

    spec/a.py                 text/b.py                     tokenization_greedy.py
    import re                 import re                     import re
    WORD = re.compile("w")    from ..definition.a import WORD     WORD = re.compile("w")
                              TWO = re.compile("ww")        TWO = re.compile("ww")

So top-level names must differ between modules. `kernel/` gets the second file, which is imported
only where numba is. This module stays at home: joined code saves itself by copying its files.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path
from textwrap import fill, indent, shorten
from typing import NamedTuple

from ..version import __version__
from .code_files import CLASSES_FILE, KERNEL_FILE

_ROOT = Path(__file__).parents[1]
_WIDTH = 100
# The formatter leaves imports in few shapes, and these find them 20 times as fast as `ast` does.
_TOP_IMPORT = re.compile(
    r"^(?:import ([\w.]+(?: as \w+)?)|from ([\w.]+) import (\([^)]*\)|[\w, ]+?))(?:  #.*)?\n", re.M
)
_LAZY_IMPORT = re.compile(r"(?<=    from )\.[\w.]+(?= import )")

_HEADER = '''"""{title}

Written by greedy-tokenizer {version}, which joined these modules of its source, unchanged but for
their imports. That release writes the same bytes into every folder, so you can compare them.

 line  module
{contents}
"""

{imports}
'''
_TITLES = {
    CLASSES_FILE: "Hugging Face tokenizers that always take the longest token that matches.",
    KERNEL_FILE: f"The part of {CLASSES_FILE} that numba compiles. It is optional.",
}
_OPTIONAL_IMPORTS = """try:
{imports}
except ImportError:
    raise  # to the caller, who does without. transformers would insist on imports outside a `try`
"""


class Module(NamedTuple):
    name: str  # such as "spec.template"
    body: str  # without the imports at its top
    imports: list[tuple[str, str]]  # ("re", "") or ("re", "escape") or (".spec.template", "fill")
    needs: list[str]  # our modules that it imports at its top
    needs_later: list[str]  # and inside functions


@cache
def joined_files() -> dict[str, bytes]:
    modules = travelling_modules()
    return {
        file: _joined(file, [module for module in modules if file_of(module.name) == file]).encode()
        for file in _TITLES
    }


def travelling_modules() -> list[Module]:
    """All that the fast class imports, package by package, each after those that it needs."""
    found: dict[str, Module] = {}
    waiting = ["classes.fast"]
    while waiting:
        if (name := waiting.pop()) not in found:
            found[name] = _read(name)
            waiting += found[name].needs + found[name].needs_later
    packages: TopologicalSorter[str] = TopologicalSorter()
    for name, module in found.items():
        packages.add(_package(name), *sorted(set(map(_package, module.needs)) - {_package(name)}))
    layers = list(packages.static_order())
    names = TopologicalSorter({name: module.needs for name, module in found.items()}).static_order()
    return [found[name] for name in sorted(names, key=lambda name: layers.index(_package(name)))]


def path_of(name: str) -> str:
    return name.replace(".", "/") + ".py"


def file_of(name: str) -> str:
    return KERNEL_FILE if _package(name) == "kernel" else CLASSES_FILE


def _package(name: str) -> str:
    return name.partition(".")[0]


def _as_sibling(name: str) -> str:
    return "." + file_of(name).removesuffix(".py")


def _read(name: str) -> Module:
    def resolved(relative: str) -> str:
        return resolve_name(relative, f"root.{name}".rpartition(".")[0]).removeprefix("root.")

    source = (_ROOT / path_of(name)).read_text("utf-8")
    imports, needs = [], []
    for whole, origin, names in _TOP_IMPORT.findall(source):
        if origin.startswith("."):
            needs.append(resolved(origin))
            origin = _as_sibling(needs[-1])
        imports += [(whole or origin, one.strip()) for one in names.strip("(),\n").split(",")]
    body = _LAZY_IMPORT.sub(lambda m: _as_sibling(resolved(m[0])), _TOP_IMPORT.sub("", source))
    needs_later = [resolved(relative) for relative in _LAZY_IMPORT.findall(source)]
    return Module(name, re.sub(r"\n{4,}", "\n\n\n", body), imports, needs, needs_later)


def _joined(file: str, modules: list[Module]) -> str:
    itself = _as_sibling(modules[0].name)
    imports = _merged(pair for module in modules for pair in module.imports if pair[0] != itself)
    if file == KERNEL_FILE:
        imports = _OPTIONAL_IMPORTS.format(imports=indent(imports, "    ")).rstrip()
    sections = [f"\n\n{f'# ==== {path_of(m.name)} ':=<{_WIDTH}}\n{m.body}" for m in modules]

    line = _HEADER.count("\n") + imports.count("\n") + len(modules) + 2
    contents = []
    for module, section in zip(modules, sections, strict=True):
        summary = re.split(r'\.\s|\.?"""', module.body.removeprefix('"""'), maxsplit=1)[0]
        summary = shorten(summary.replace("\\", ""), _WIDTH - 38, placeholder=" ...")
        contents.append(f"{line:5}  {path_of(module.name):30} {summary}")
        line += section.count("\n")
    header = _HEADER.format(
        title=_TITLES[file], version=__version__, contents="\n".join(contents), imports=imports
    )
    return header + "".join(sections)


def _merged(imports: Iterable[tuple[str, str]]) -> str:
    """One statement for each origin: the standard library's, then other packages', then ours."""
    statements: dict[tuple[bool, bool], list[str]] = defaultdict(list)
    names: dict[tuple[bool, str], list[str]] = defaultdict(list)
    for origin, name in sorted(set(imports)):
        names[bool(name), origin].append(name)
    for (is_from, origin), listed in sorted(names.items()):
        statement = f"from {origin} import {', '.join(listed)}" if is_from else f"import {origin}"
        if len(statement) > _WIDTH - 4:
            lines = indent(fill(", ".join(listed), _WIDTH - 8), "    ")
            statement = f"from {origin} import (\n{lines}\n)"
        top = re.split("[. ]", origin)[0]
        statements[not top, top not in sys.stdlib_module_names].append(statement)
    return "\n\n".join("\n".join(group) for _, group in sorted(statements.items()))
