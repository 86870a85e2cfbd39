"""What never travels with a saved tokenizer: the command line and the jobs behind it."""
