"""The index on disk: its files, the commit, and snapshots of what is live."""
