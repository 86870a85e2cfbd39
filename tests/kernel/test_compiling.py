"""Whatever state numba and its cache are in, the ids are right and nobody has to step in."""

import pytest
from children import run_python

TINY = """
from greedy_tokenizer.kernel.compiling import compiled
@compiled
def doubled(number):
    return 2 * number
"""
RUN = """
import json, sys, numba.core.event as event, tiny
with event.install_recorder("numba:compile") as compiling:
    print(json.dumps([tiny.doubled(21), bool(compiling.buffer)]))
"""
DAMAGE = {
    "empty": lambda content: b"",
    "cut": lambda content: content[: len(content) // 2],
    "zeroed": lambda content: content[:600] + bytes(1000) + content[1600:],
}


@pytest.fixture
def run(tmp_path):
    """Gives whether the function had to be compiled."""
    (tmp_path / "tiny.py").write_text(TINY)

    def call(before=""):
        where = {"cwd": tmp_path, "NUMBA_CACHE_DIR": tmp_path / "cache", "NUMBA_BOUNDSCHECK": 0}
        result, compiled = run_python(before + RUN, PYTHONDONTWRITEBYTECODE=1, **where)
        assert result == 42
        return compiled

    return call


def test_a_damaged_cache_is_mended(run, tmp_path):
    assert [run(), run()] == [True, False]
    for kind, name in ("nbi", "empty"), ("nbi", "cut"), ("nbc", "cut"), ("nbc", "zeroed"):
        (path,) = tmp_path.glob(f"cache/*/*.{kind}")
        path.write_bytes(DAMAGE[name](path.read_bytes()))
        assert run()
    assert not run()


def test_a_cache_that_cannot_be_written(run, tmp_path):
    full_disk = "import resource as r, tiny; r.setrlimit(r.RLIMIT_FSIZE, (100, 100))"
    assert run(full_disk)
    no_folder = "import tempfile; tempfile.TemporaryFile = lambda dir: open('/')"
    assert run(no_folder)
    assert [run(), run()] == [True, False]


@pytest.mark.parametrize("fault", ["no JIT", "ImportError", "AttributeError", "absent"])
def test_without_a_numba_that_works(fault, tmp_path):
    if fault.endswith("Error"):
        (tmp_path / "numba.py").write_text(f"raise {fault}('built for another NumPy')")
    code = f"""
import json, sys, warnings
{"sys.modules['numba'] = None" * (fault == "absent")}
from greedy_tokenizer import *
with warnings.catch_warnings(record=True) as shown:
    warnings.simplefilter("always")
    rows = [GreedyTokenizerFast(vocab=["a", "ab", " "])("ab a") for _ in range(2)]
    found = rows[1].input_ids, rows[1].word_ids()
print(json.dumps([found, sum("numba" in str(each.message) for each in shown)]))
"""
    result = run_python(code, cwd=tmp_path, NUMBA_DISABLE_JIT=int(fault == "no JIT"))
    assert result == [[[1, 2, 0], [0, 1, 1]], 1]
