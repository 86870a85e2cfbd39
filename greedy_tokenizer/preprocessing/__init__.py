"""What happens to a text before matching: added tokens, normalizing, words, and where a long text
may be cut.
"""
