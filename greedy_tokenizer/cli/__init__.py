"""The `greedy-tokenizer` command, with one module for each command. Jobs are imported when they
run, so that `--help` is instant.
"""
