"""Each scheme bound to a snapshot: a resolved query to its exact top k, and any chunk to its arithmetic."""
