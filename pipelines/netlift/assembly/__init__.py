"""Fragments to sessions: merging the copies of each record, and labelling their text for dbt."""
