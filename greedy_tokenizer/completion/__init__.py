"""Lets a model go on from a prompt that ends inside a token.

`endings` lists the tokens in which a prompt's end can be written, and `generating` holds a model
to them. PyTorch is imported only when a model runs.
"""

from .generating import PrefixLogitsProcessor, complete

__all__ = ["PrefixLogitsProcessor", "complete"]
