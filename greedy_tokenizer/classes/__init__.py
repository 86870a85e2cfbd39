"""The two tokenizer classes, the base class that they share, and what their edits do."""
