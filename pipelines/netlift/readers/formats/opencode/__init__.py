"""OpenCode's exports and its SQLite store."""
