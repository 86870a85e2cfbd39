"""Texts to arrays of ids and back, on one thread or many. `Engine` holds the working parts."""
