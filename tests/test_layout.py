import ast
import re
from collections import namedtuple
from pathlib import Path

from importlinter.cli import lint_imports
from transformers import BatchEncoding, PreTrainedTokenizer, PreTrainedTokenizerFast

from greedy_tokenizer import GreedyTokenizer, GreedyTokenizerFast
from greedy_tokenizer.classes.base import GreedyBase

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
    """But for the methods that the tokenizer classes override."""
    paths = {*ROOT.glob("greedy_tokenizer/**/*.py")} - {
        ROOT / "greedy_tokenizer/support/internals.py"
    }
    defined, read = (set().union(*each) for each in zip(*map(private_names, paths), strict=True))
    assert read - defined <= set(dir(namedtuple("Any", [])))
    stock = PreTrainedTokenizer, PreTrainedTokenizerFast, BatchEncoding
    theirs = {name for kind in stock for name in dir(kind)}
    overriding = {path.name for path in paths if private_names(path)[0] & theirs}
    assert overriding <= {"base.py", "fast.py"}


def test_the_classes_share_one_base():
    for kind in GreedyTokenizer, GreedyTokenizerFast:
        ours = [base for base in kind.__mro__ if base.__module__.startswith("greedy_tokenizer")]
        assert ours == [kind, GreedyBase]
