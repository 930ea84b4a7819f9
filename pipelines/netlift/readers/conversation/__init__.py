"""Turns chat messages, tool calls and spans into events. Several formats share it."""
