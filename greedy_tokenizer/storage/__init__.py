"""Saved folders: their format, their code files, and writing and reading them safely. It may
import `encoding` and the layers below it.
"""
