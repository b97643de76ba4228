"""The schema, and a segment's builder and reader."""
