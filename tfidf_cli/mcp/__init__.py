"""The server for coding agents, on the Model Context Protocol."""
