"""Rollout verdicts and alerts. docs/experiments.md and docs/alerts.md have the rules."""
