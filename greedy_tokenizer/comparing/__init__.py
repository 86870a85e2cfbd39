"""Measures tokenizers against each other, on the same text and under the same model. It may import
`console` and the layers below it.
"""
