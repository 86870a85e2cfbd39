"""Measures tokenizers against each other, on the same text and under the same model."""
