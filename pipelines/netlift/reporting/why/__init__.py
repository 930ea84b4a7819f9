"""Showing why two levels differ: in the report, in the terminal, and on a private page."""
