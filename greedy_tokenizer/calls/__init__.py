"""A call's options, and the shape of its answer: truncation, template, padding and fields."""
