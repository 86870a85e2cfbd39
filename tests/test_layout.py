import ast
import re
from collections import namedtuple
from pathlib import Path

from importlinter.cli import lint_imports
from transformers import BatchEncoding, PreTrainedTokenizer, PreTrainedTokenizerFast

ROOT = Path(__file__).parents[1]


def test_imports_run_downward():
    assert lint_imports(str(ROOT / "pyproject.toml"), no_cache=True) == 0


def private_names(path):
    """Those that a module defines, and those that it reads as attributes."""
    defined, read = set(), set()
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Attribute):
            (defined if isinstance(node.ctx, ast.Store) else read).add(node.attr)
        elif isinstance(node, ast.FunctionDef | ast.Name):
            defined.add(getattr(node, "name", None) or node.id)
    return [{name for name in names if re.match("_[a-z]", name)} for names in (defined, read)]


def test_other_libraries_private_names_are_in_one_module():
    paths = {*ROOT.glob("greedy_tokenizer/**/*.py")} - {
        ROOT / "greedy_tokenizer/support/internals.py"
    }
    defined, read = (set().union(*each) for each in zip(*map(private_names, paths), strict=True))
    assert read - defined <= set(dir(namedtuple("Any", [])))
    stock = PreTrainedTokenizer, PreTrainedTokenizerFast, BatchEncoding
    assert {name for kind in stock for name in dir(kind)} & defined == set()
