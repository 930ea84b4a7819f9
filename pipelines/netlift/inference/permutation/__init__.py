"""Permutation tests: what is permuted, the null distributions, and their compiled loops."""
