"""The system of record: Parquet files, and the manifests that list the live ones."""

from netlift.lake.store import Lake, Part, open_lake

__all__ = ["Lake", "Part", "open_lake"]
