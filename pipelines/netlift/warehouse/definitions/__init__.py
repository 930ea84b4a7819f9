"""A workspace's own metrics, scopes and dbt models.

They may aggregate over all sessions, so they are derived whole, after the marts. Their SQL runs in a
database of its own, on copies of the tables, with no access to files.
"""
