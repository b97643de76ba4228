"""Search local files by TF-IDF or BM25, and see term by term why."""

__version__ = "0.1.0"
