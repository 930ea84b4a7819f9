"""Simulated traffic whose true effects are known."""

from netlift.simulation.ground_truth import true_rates, truth
from netlift.simulation.traffic import SESSION_ID, sessions, write_logs
from netlift.simulation.world import BENCHMARK, DEMO, Harness, Model, World

__all__ = [
    "BENCHMARK",
    "DEMO",
    "SESSION_ID",
    "Harness",
    "Model",
    "World",
    "sessions",
    "true_rates",
    "truth",
    "write_logs",
]
