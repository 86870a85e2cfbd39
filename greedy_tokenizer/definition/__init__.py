"""What a tokenizer is, as immutable data: its vocabulary, added tokens, steps and template."""
