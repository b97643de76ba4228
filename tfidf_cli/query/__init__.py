"""Text and options to a query: its terms, and one tree of the conditions that a document must meet."""
