"""The two tokenizer classes, and the methods that they share. This package and all below it travel
with a saved tokenizer.
"""
