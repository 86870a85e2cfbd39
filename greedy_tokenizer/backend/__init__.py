"""A definition as a stock `tokenizers.Tokenizer`, which is what `backend_tokenizer` gives and
`tokenizer.json` holds. It is itself exactly greedy.
"""
