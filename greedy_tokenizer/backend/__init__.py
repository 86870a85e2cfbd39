"""A definition as a stock `tokenizers.Tokenizer` that is itself exactly greedy."""
