"""Fragments to sessions: merging the copies of each record, and describing their text for dbt."""
