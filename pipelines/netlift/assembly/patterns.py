"""A workspace's own signals that are regular expressions."""

import hashlib
from collections.abc import Mapping

import duckdb
import polars as pl

from netlift.assembly.merge import run_script
from netlift.config.definitions import OwnSignal

_PATTERNS = pl.Schema(
    {"signal_type": pl.String, "place": pl.String, "pattern_key": pl.String, "polarity": pl.Int32}
)
_MATCHES = pl.Schema({"session_id": pl.String, "seq": pl.Int64, "signal_type": pl.String, "found": pl.String})
_BATCH_ROWS = 50_000


def find_patterns(database: duckdb.DuckDBPyConnection, signals: Mapping[str, OwnSignal]) -> None:
    """Adds to `landed.own_signals` and `landed.own_metrics`."""
    if _match(database, signals):
        run_script(database, "add_pattern_signals")


def keep_matches(database: duckdb.DuckDBPyConnection, signals: Mapping[str, OwnSignal]) -> None:
    """Adds to `text_features` whether each pattern matched, before the text is deleted."""
    if _match(database, signals):
        run_script(database, "keep_pattern_matches")


def _match(database: duckdb.DuckDBPyConnection, signals: Mapping[str, OwnSignal]) -> bool:
    """Fills `patterns` and `pattern_matches`. Polars matches, since DuckDB's \\b and \\w know only ASCII."""
    patterns = {name: (signal.pattern, signal) for name, signal in signals.items() if signal.pattern}
    if not patterns:
        return False
    run_script(database, "open_searched_texts")
    rows, matches = [], [_MATCHES.to_frame()]
    for name, (pattern, signal) in patterns.items():
        key = hashlib.sha256(f"{signal.place} {pattern}".encode()).hexdigest()[:12]
        rows.append((name, signal.place, f"p{key}", signal.polarity))
        query = "select session_id, seq, text from searched_texts where place = $place and residue is null"
        for batch in database.sql(query, params={"place": signal.place}).to_arrow_reader(_BATCH_ROWS):
            found = pl.DataFrame(batch).select(
                "session_id", "seq", signal_type=pl.lit(name), found=pl.col("text").str.extract(pattern, 0)
            )
            matches.append(found.drop_nulls("found").cast(_MATCHES))
    database.register("patterns", pl.DataFrame(rows, _PATTERNS, orient="row"))
    database.register("pattern_matches", pl.concat(matches))
    return True
