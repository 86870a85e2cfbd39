"""Opens what a user names in a command: a tokenizer, or a chat template."""
