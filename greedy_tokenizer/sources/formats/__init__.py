"""Readers of vocabulary files, which `vocab_files.READERS` lists.

A reader takes a `VocabFile`, and gives a `Source`, or None if the file is not of its format.
"""
