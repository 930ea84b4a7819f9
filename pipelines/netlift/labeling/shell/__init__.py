"""Facts about shell commands: what they run, and whose status they report. The verdicts are dbt's."""
