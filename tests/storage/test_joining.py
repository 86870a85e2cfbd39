"""The modules that travel can be joined, and joining changes nothing but their imports."""

import ast
import re
import sys
from collections import defaultdict
from pathlib import Path

import pytest

import greedy_tokenizer
from greedy_tokenizer.storage.code_files import CLASSES_FILE, KERNEL_FILE, code_files
from greedy_tokenizer.storage.joining import file_of, path_of, travelling_modules
from greedy_tokenizer.version import __version__

ROOT = Path(greedy_tokenizer.__file__).parent
MODULES = [module.name for module in travelling_modules()]
IMPORTS = ast.Import | ast.ImportFrom
SCOPES = ast.FunctionDef | ast.ClassDef | ast.Lambda | ast.comprehension


def tree_of(name):
    return ast.parse((ROOT / path_of(name)).read_text("utf-8"))


def names_bound(node, module):
    """The global names that a node binds, each with where its value comes from."""
    if isinstance(node, ast.ImportFrom) and node.level:
        assert node.module and not any(a.asname for a in node.names), f"{module} renames a sibling"
    elif isinstance(node, ast.ImportFrom):
        yield from ((a.asname or a.name, f"{node.module}.{a.name}") for a in node.names)
    elif isinstance(node, ast.Import):
        for alias in node.names:
            top = alias.name.partition(".")[0]
            yield alias.asname or top, alias.name if alias.asname else top
    elif isinstance(node, ast.FunctionDef | ast.ClassDef):
        yield node.name, module
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id, module
    elif not isinstance(node, SCOPES):
        for child in ast.iter_child_nodes(node):
            yield from names_bound(child, module)


@pytest.mark.parametrize("file", [CLASSES_FILE, KERNEL_FILE])
def test_top_level_names_are_distinct(file):
    origins = defaultdict(set)
    for module in travelling_modules():
        if file_of(module.name) == file:
            for name, origin in names_bound(tree_of(module.name), module.name):
                origins[name].add(origin)
            for origin, name in module.imports:
                if origin.startswith(".") and origin != "." + file.removesuffix(".py"):
                    origins[name].add(origin)
    assert len(origins) > 20
    assert {name: found for name, found in origins.items() if len(found) > 1} == {}


@pytest.mark.parametrize("file", [CLASSES_FILE, KERNEL_FILE])
def test_only_imports_change(file):
    def statements(tree):
        lines = ast.unparse([node for node in tree if not isinstance(node, IMPORTS)])
        return re.sub(r"from \.[\w.]+ import", "from . import", lines)

    expected = [node for name in MODULES if file_of(name) == file for node in tree_of(name).body]
    header = 1 if file == CLASSES_FILE else 2  # the kernel's imports are in a `try`
    assert statements(ast.parse(code_files()[file]).body[header:]) == statements(expected)


def test_the_header_has_the_version_and_the_line_of_each_module():
    listed = []
    for text in map(bytes.decode, code_files().values()):
        header = ast.get_docstring(ast.parse(text))
        assert f"greedy-tokenizer {__version__}," in header
        for line, path in re.findall(r"^ *(\d+)  (\S+\.py) +\S", header, re.M):
            assert text.split("\n")[int(line) - 1].startswith(f"# ==== {path} ")
            listed.append(path)
    assert sorted(listed) == sorted(map(path_of, MODULES))


def test_the_classes_need_only_transformers_and_never_the_network():
    outside = {
        origin.partition(".")[0].partition(" ")[0]
        for module in travelling_modules()
        if file_of(module.name) == CLASSES_FILE
        for origin, _ in module.imports
        if origin != ".tokenization_greedy"
    }
    assert outside - sys.stdlib_module_names <= {
        "numpy",
        "regex",
        "tokenizers",
        "transformers",
        "jinja2",
    }
    for code in code_files().values():
        assert not re.search(rb"huggingface_hub|httpx|urllib|import (requests|socket|http)", code)
