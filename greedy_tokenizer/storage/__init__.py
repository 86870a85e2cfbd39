"""Saved folders: their format, their code files, and writing and reading them safely."""
