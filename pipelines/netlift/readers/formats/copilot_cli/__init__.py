"""Copilot CLI's event logs."""
