"""The embedding model, and the vectors of chunks."""
