"""Verdicts on experiments, and alerts."""
