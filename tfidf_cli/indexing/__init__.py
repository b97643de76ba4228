"""Changing an index: what differs on disk, building and merging segments, and repair."""
