"""Studying a corpus: neighbours, near-duplicates, term lists, the weighted matrix and rankings side by side."""
