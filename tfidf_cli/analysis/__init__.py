"""Text to chunks and terms."""
