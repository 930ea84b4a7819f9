"""How text that people type or export is read. Logs, side tables, seeds and settings share these rules."""
