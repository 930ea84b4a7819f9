"""Giving back the memory that DuckDB and the C library would keep."""

import ctypes
import platform

import duckdb

# Leaves room for DuckDB's own work while its limit is low.
_SPARE_BYTES = 32 * 2**20
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3


def release_buffers(database: duckdb.DuckDBPyConnection) -> None:
    """DuckDB drops cached blocks only to keep to its limit, so the limit is lowered for a moment."""
    [(limit, cached, needed)] = database.execute(
        "select current_setting('memory_limit'), sum(memory_usage_bytes) filter (where tag = 'BASE_TABLE'),"
        " sum(memory_usage_bytes) filter (where tag <> 'BASE_TABLE') from duckdb_memory()"
    ).fetchall()
    if cached > _SPARE_BYTES:
        database.execute(f"set memory_limit = '{needed + _SPARE_BYTES}B'; set memory_limit = '{limit}'")


def release_large_arrays() -> None:
    """From now on, glibc gives back each freed array of 4 MB or more. Polars cannot reuse what it keeps."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_MMAP_THRESHOLD, 4 * 2**20)
        ctypes.CDLL(None).mallopt(_TRIM_THRESHOLD, 64 * 2**20)


def release_small_arrays() -> None:
    """Has glibc give back the holes that freed arrays have left between the others."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
