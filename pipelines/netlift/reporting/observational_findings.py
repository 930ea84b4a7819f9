"""The report's lines on a comparison's self-checks, and on the kinds of task."""

import duckdb

from netlift.reporting.formatting import Finding, join_names, plural, points
from netlift.reporting.leaderboard import Board, Report
from netlift.sql import load_sql

_MOST_KINDS = 5
_NOUNS = {"person": ("person", "people"), "project": ("project", "projects")}


def read_self_checks(database: duckdb.DuckDBPyConnection, report: Report, board: Board) -> list[Finding]:
    """A public report gets no figures: a gap with one person left out would reveal that person's."""
    rows = database.sql(load_sql(__package__, "self_checks"), params=board.parameters).pl()
    placebos, lines = rows.filter(kind="placebo"), []
    outcomes = {
        "failed": "differs from itself, so differences of this size can arise with no change of "
        + board.component,
        "passed": "rightly shows no difference",
        "not_tested": "cannot be compared with itself",
    }
    for status, outcome in outcomes.items():
        if len(own := placebos.filter(status=status)):
            splits = " or ".join(own["split_by"])
            lines.append(report.disclosure.mask(f"Split by {splits}, {own['level'][0]} {outcome}."))
    for name, (one, several) in _NOUNS.items():
        own = rows.filter(kind="leave_out", split_by=name)
        tested = own.drop_nulls("effect").sort("effect")
        if len(tested):
            who = (
                f"the largest {one}" if len(tested) == 1 else f"each of {len(tested)} large {several} in turn"
            )
            span = " to ".join(dict.fromkeys(map(points, tested["effect"].gather([0, -1]))))
            gap = "the lead was measured again" if report.disclosure.public else f"the lead is {span}"
            lost = f": it rests on one {one}" if "failed" in tested["status"] else ""
            lines.append(f"Without {who}, {gap}{lost}.")
        if len(tested) < len(own):
            lines.append(f"Without one {one} too little is left to compare.")
    return [Finding("Self-checks", " ".join(lines))] if lines else []


def read_kinds(database: duckdb.DuckDBPyConnection, report: Report, board: Board) -> list[Finding]:
    """The first level's score in the commonest kinds of task."""
    if not board.ranked or board.withheld:
        return []
    level = board.ranked[0].level
    query = load_sql(__package__, "kind_effects", may_show=report.disclosure.enough())
    rows = database.execute(query, board.parameters | {"level": level}).fetchall()
    if len(rows) < 2:
        return []
    kinds = [
        f"{kind.replace('_', ' ')} {points(effect)} ({points(low)} to {points(high)})"
        for kind, effect, low, high in rows[:_MOST_KINDS]
    ]
    rest = f" {plural(len(rows) - _MOST_KINDS, 'more kind')} in the table kind_effects." * (
        len(rows) > _MOST_KINDS
    )
    text = f"{level} against the average: {join_names(kinds, _MOST_KINDS)}. These are not tested.{rest}"
    return [Finding("By kind of task", text)]
