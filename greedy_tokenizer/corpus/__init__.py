"""Reads a corpus and encodes it: plan shards, encode them anywhere, append them in order. It may
import `console` and the layers below it.
"""

from importlib.util import find_spec

if find_spec("pyarrow") is None:
    raise ImportError("encoding a corpus needs pyarrow: install the extra greedy-tokenizer[corpus]")
