"""A definition as a stock `tokenizers.Tokenizer` that is itself exactly greedy. It may import
`matching` and the layers below it.
"""
