"""The one code file of a saved tokenizer, and the names of those that earlier formats had."""

from collections.abc import Collection
from pathlib import Path

CODE_FILE = "tokenization_greedy.py"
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
_FORMAT_1_ENTRY, _FORMAT_2_KERNEL = "tokenization_greedy_fast.py", "tokenization_greedy_kernel.py"

# A wheel has the templates inside the package, and a checkout has them beside it.
_PACKAGE = Path(__file__).parents[1]
HUB_TEMPLATES = next(
    filter(Path.is_dir, (p / "hub_templates" for p in (_PACKAGE, _PACKAGE.parent)))
)


def earlier_code_files(present: Collection[str]) -> list[str]:
    """Without the entry file of format 1 beside it, a `greedy_training.py` is the user's own."""
    modules = [f"greedy_{module}.py" for module in _FORMAT_1_MODULES.split()]
    found = [name for name in modules if name in present]
    first = [*found, _FORMAT_1_ENTRY] if found and _FORMAT_1_ENTRY in present else []
    return first + [_FORMAT_2_KERNEL] * (_FORMAT_2_KERNEL in present)
