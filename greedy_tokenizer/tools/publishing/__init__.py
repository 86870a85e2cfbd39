"""`greedy-tokenizer publish`: check the list, build each repo, try it, upload it."""
