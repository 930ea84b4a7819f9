"""Comparing sessions that nobody randomized: like with like, and checks on the result."""
