"""Published results, kept by date and window. They cannot be derived again once the rules change."""

from collections.abc import Mapping
from datetime import date

import polars as pl

from netlift.lake.store import Lake, Part

_PREFIX = "results/"


def store_results(
    lake: Lake, as_of: date, window_days: int | None, tables: Mapping[str, pl.DataFrame]
) -> None:
    """Replaces the results of one date and window."""
    tag = _tag(as_of, window_days)
    added = [lake.write(_PREFIX + name, frame, tag=tag) for name, frame in tables.items()]
    lake.commit(added, [part for part in _result_parts(lake) if part.tag == tag])


def read_leaderboard(lake: Lake, as_of: date, window_days: int | None) -> pl.DataFrame | None:
    parts = [part for part in lake.parts(_PREFIX + "leaderboard") if part.tag == _tag(as_of, window_days)]
    return lake.read(parts) if parts else None


def newest_date(lake: Lake) -> date | None:
    return max((_date(part) for part in _result_parts(lake)), default=None)


def read_results(lake: Lake, as_of: date) -> dict[str, pl.DataFrame]:
    """The tables of the last run for a date, with the leaderboard's history up to it."""
    parts = _result_parts(lake)
    tag = [part.tag for part in parts if _date(part) == as_of][-1]
    tables = {part.table.removeprefix(_PREFIX): lake.read([part]) for part in parts if part.tag == tag}
    history = [part for part in lake.parts(_PREFIX + "leaderboard") if _date(part) <= as_of]
    # Verdicts have no window, so each date keeps those of its last run.
    verdicts = {_date(part): part for part in lake.parts(_PREFIX + "verdicts") if _date(part) <= as_of}
    return {
        **tables,
        "leaderboard": _read_leaderboards(lake, [part for part in history if part.tag == tag]),
        "leaderboard_history": _read_leaderboards(lake, sorted(history, key=lambda part: part.tag)),
        "verdict_history": lake.read([verdicts[day] for day in sorted(verdicts)]),
    }


def _read_leaderboards(lake: Lake, parts: list[Part]) -> pl.DataFrame:
    """Those that do not record their definition of overall used the first."""
    column = pl.DataFrame(schema={"overall_version": pl.Int32})
    stored = pl.concat([lake.read(parts), column], how="diagonal_relaxed")
    return stored.with_columns(pl.col("overall_version").fill_null(1))


def _result_parts(lake: Lake) -> list[Part]:
    return [part for part in lake.parts() if part.table.startswith(_PREFIX)]


def _tag(as_of: date, window_days: int | None) -> str:
    return f"{as_of}/{window_days or 'all'}"


def _date(part: Part) -> date:
    return date.fromisoformat(part.tag.partition("/")[0])
