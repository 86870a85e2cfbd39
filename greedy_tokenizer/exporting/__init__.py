"""Writes a tokenizer for runtimes outside Python.

A target is a module with a function `write(job, path)`, and an entry here. `write` makes a file or
a folder at `path`, or raises the job's refusal.
"""

# Modules by name, so that the command line can list the targets without importing them.
TARGETS = {"rwkv": "to_rwkv", "gguf": "to_gguf", "transformers.js": "to_transformers_js"}
