"""A query from its text to its hits, and why each ranks where it does."""
