"""Giving back the memory in which DuckDB keeps what it has read."""

import duckdb

# Leaves room for DuckDB's own work while its limit is low.
_SPARE_BYTES = 32 * 2**20


def release_buffers(database: duckdb.DuckDBPyConnection) -> None:
    """DuckDB drops cached blocks only to keep to its limit, so the limit is lowered for a moment."""
    [(limit, cached, needed)] = database.execute(
        "select current_setting('memory_limit'), sum(memory_usage_bytes) filter (where tag = 'BASE_TABLE'),"
        " sum(memory_usage_bytes) filter (where tag <> 'BASE_TABLE') from duckdb_memory()"
    ).fetchall()
    if cached > _SPARE_BYTES:
        database.execute(f"set memory_limit = '{needed + _SPARE_BYTES}B'; set memory_limit = '{limit}'")
