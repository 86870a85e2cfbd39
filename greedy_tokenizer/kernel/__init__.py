"""Everything that numba compiles. It is imported on first use, and travels as a file of its own, so
that a saved tokenizer also loads without numba.
"""
