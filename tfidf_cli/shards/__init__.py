"""Several indexes and shards as one. Nothing below this package knows of them."""
