"""Comparing sessions that nobody randomized, like with like."""
