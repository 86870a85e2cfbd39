from pathlib import Path

from importlinter.cli import lint_imports

ROOT = Path(__file__).parents[1]


def test_imports_run_downward():
    assert lint_imports(str(ROOT / "pyproject.toml"), no_cache=True) == 0


def test_each_package_says_what_it_may_import():
    headers = [path.read_text("utf-8") for path in ROOT.glob("greedy_tokenizer/*/__init__.py")]
    assert len(headers) > 10
    assert [header for header in headers if "may import" not in " ".join(header.split())] == []
