"""Facts about shell commands: what they run, and whose exit status they report. dbt decides outcomes."""
