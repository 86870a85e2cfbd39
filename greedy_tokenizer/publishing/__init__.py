"""Publishes tokenizers to the Hub: check what is asked, build each repo, try it, upload it."""
