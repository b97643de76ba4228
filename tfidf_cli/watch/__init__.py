"""A resident process that keeps an index current, and runs commands for clients that then need not start up."""
