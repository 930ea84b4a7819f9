"""Withholds the metrics that a changed log format or missing sub-agents would falsify, and says so."""

import duckdb

from netlift.sql import load_sql

_MOST_NAMED = 5


def withhold_metrics(snapshot: duckdb.DuckDBPyConnection) -> None:
    """Makes the falsified metrics NULL in the view `session_metrics`, which every comparison reads."""
    if any(
        snapshot.execute(f"from {table} limit 1").fetchall() for table in ("format_changes", "partial_costs")
    ):
        snapshot.execute(load_sql(__package__, "withhold_metrics"))


def describe_changes(snapshot: duckdb.DuckDBPyConnection) -> list[str]:
    """A warning for each such version, those with most sessions first."""
    rows = snapshot.execute(load_sql(__package__, "format_changes")).fetchall()
    lines = []
    for harness, version, week, symptom, sessions, share, earlier, *lacks in rows[:_MOST_NAMED]:
        name = f"{harness} {version}" if version else f"{harness} in the week of {week}" if week else harness
        against = f", against {earlier:.0%} before" if earlier else ""
        lost = " or ".join(what for what, lacked in zip(("feedback", "calls"), lacks, strict=True) if lacked)
        lines.append(
            f"The log format of {name} seems to have changed: {share:.0%} of {sessions:,} sessions have "
            f"{symptom}{against}. Their metrics that rest on {lost} are withheld from comparisons."
        )
    if len(rows) > _MOST_NAMED:
        lines.append(f"The table format_changes lists {len(rows) - _MOST_NAMED} more such versions.")
    return lines


def describe_partial_costs(snapshot: duckdb.DuckDBPyConnection) -> list[str]:
    rows = snapshot.execute("select model, share, others_share from partial_costs order by model").fetchall()
    return [
        f"The cost of {model} is withheld from comparisons: {share:.0%} of its sessions lack some tokens, "
        f"such as a sub-agent's, against {others:.0%} of the others'. The rest are its cheaper ones."
        for model, share, others in rows
    ]
