"""Keeping one index in step with its sources: finding what changed, reading it, and committing it."""
