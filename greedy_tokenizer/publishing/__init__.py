"""Publishes a list of repos: check the list, build each repo, try it, upload it."""
