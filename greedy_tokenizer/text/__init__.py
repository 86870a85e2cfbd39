"""What happens to a text before matching: added tokens, normalizing, words, and where a long text
may be cut. It may import `matching` and the layers below it.
"""
