"""The code files of a saved tokenizer."""

from collections.abc import Collection
from importlib import import_module
from pathlib import Path

CLASSES_FILE, KERNEL_FILE = "tokenization_greedy.py", "tokenization_greedy_kernel.py"
AUTO_MAP = ["tokenization_greedy.GreedyTokenizer", "tokenization_greedy.GreedyTokenizerFast"]

_FORMAT_1_MODULES = """
    added_tokens arrays arrow backend backend_edits backend_model base char_table compiled_lists
    compiling components decoding definition encoder engine files hub inspection jobs kernel
    lexicon lists loading methods_encoding methods_template methods_vocabulary mocking offsets
    output pieces prefix_space python_regex python_sources request sam_matcher saved_format saving
    screen seams sentencepiece_source settings shaping short_calls sources spelling state
    stock_calls stream template text_steps threads training trie_regex trie_table unknowns
    vocab_files vocabulary word_marks word_splitting
"""
_FORMAT_1_ENTRY = "tokenization_greedy_fast.py"

IS_REMOTE_CODE = Path(__file__).name == CLASSES_FILE
# Read at once: transformers 4 overwrites its copy when it loads another folder of the same name.
_OWN_FILES = {
    name: Path(__file__).with_name(name).read_bytes()
    for name in (CLASSES_FILE, KERNEL_FILE)
    if IS_REMOTE_CODE
}


def code_files() -> dict[str, bytes]:
    """Remote code copies itself. The installed package joins its modules."""
    return _OWN_FILES or import_module(".joining", __package__).joined_files()


def earlier_code_files(present: Collection[str]) -> list[str]:
    """Those that format 1 saved. Without their entry file, a `greedy_training.py` is the user's."""
    modules = [f"greedy_{module}.py" for module in _FORMAT_1_MODULES.split()]
    found = [name for name in modules if name in present]
    return [*found, _FORMAT_1_ENTRY] if found and _FORMAT_1_ENTRY in present else []
