"""`greedy-tokenizer encode`: plan shards, encode them anywhere, append them in order."""

from importlib.util import find_spec

if find_spec("pyarrow") is None:
    raise ImportError("encoding a corpus needs pyarrow: install the extra greedy-tokenizer[corpus]")
