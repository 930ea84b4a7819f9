"""The HTML report's embedded data, scripts and Content Security Policy."""

import base64
import hashlib
from dataclasses import dataclass
from datetime import date
from importlib.resources import files
from typing import Any

import duckdb

from netlift.reporting import formatting
from netlift.reporting.audit import Audit
from netlift.reporting.escaping import printable, spreadsheet
from netlift.reporting.leaderboard import OVERALL, Board, Level, Report
from netlift.reporting.level_details import Details, read_details
from netlift.warehouse.scopes import read_scopes

# An estimate is embedded as a list in this order, which is a third of the size of an object.
_CELL = (
    *("status", "n", "n_users", "rate", "null_share", "adjusted_rate", "net_improvement"),
    *("ci_low", "ci_high", "p_adjusted", "rank", "rank_best", "rank_worst", "significant"),
)
_SCRIPTS = (
    "elements.js",
    "charts.js",
    "leaderboard.js",
    "heat.js",
    "adjustment.js",
    "cost.js",
    "level.js",
    "saving.js",
    "switches.js",
)


@dataclass(frozen=True)
class Assets:
    style: str
    script: str

    @property
    def policy(self) -> str:
        style, script = (
            base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
            for text in (self.style, self.script)
        )
        return (
            f"default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}';"
            " img-src data:; base-uri 'none'; form-action 'none'"
        )


def read_assets() -> Assets:
    folder = files("netlift.reporting") / "templates"
    script = "\n".join((folder / name).read_text(encoding="utf-8") for name in _SCRIPTS)
    return Assets((folder / "report.css").read_text(encoding="utf-8"), f'"use strict";\n{script}')


def page_data(database: duckdb.DuckDBPyConnection, report: Report, audit: Audit) -> Any:
    details = read_details(database, report)
    metrics = [
        {**vars(m), "label": formatting.label(m.name), "gain": formatting.gain(m.name, m.direction)}
        for m in audit.metrics
    ]
    boards = [_board(board, [metric.name for metric in audit.metrics], details) for board in report.boards]
    names = {
        name
        for board in report.boards
        for row in board.estimates
        for name in (*board.key, row.level, row.baseline)
    }
    return _compact(
        {
            "asOf": report.as_of,
            "cell": _CELL,
            # How to write the names that a spreadsheet would run.
            "guarded": [[name, spreadsheet(name)] for name in sorted(names) if spreadsheet(name) != name],
            "statuses": formatting.STATUSES,
            "scopes": [[scope.name, scope.label] for scope in read_scopes(database)],
            "metrics": metrics,
            "boards": boards,
            "public": report.disclosure.public,
        }
    )


def frontier(board: Board) -> list[str]:
    """The Pareto frontier: levels that no other beats on both cost and overall score, cheapest first."""
    points = [
        (cost.adjusted_rate, -overall.net_improvement, level.name)
        for level in board.levels
        if (cost := level.metrics.get("cost_usd")) and cost.adjusted_rate is not None
        if (overall := level.overall) and overall.net_improvement is not None
    ]
    return [
        point[2]
        for point in sorted(points)
        if not any(o[0] <= point[0] and o[1] <= point[1] and o[:2] != point[:2] for o in points)
    ]


def _board(board: Board, order: list[str], details: Details) -> dict[str, Any]:
    measured = set(board.metrics)
    metrics = [OVERALL, *(name for name in order if name in measured)]
    first = (board.ranked or board.estimates)[0]
    return {
        "population": board.population,
        "component": board.component,
        "scope": board.scope,
        "populationLabel": board.population_label,
        "title": formatting.title(board, name_all=True),
        "confidence": board.confidence,
        "isPaired": first.design == "paired",
        "saved": [first.baseline, first.design],
        "verdict": formatting.headline(board),
        "design": formatting.design_sentence(board),
        "blend": formatting.blend(board),
        "weights": board.weights,
        "caveats": formatting.caveats(board),
        "baseline": formatting.baseline(board),
        "adjustedFor": first.adjusted_for,
        "method": first.method,
        "clusteredBy": first.clustered_by,
        "rawMetric": board.raw_metric,
        "frontier": frontier(board),
        "metrics": metrics,
        "levels": [
            {"name": row.name, "cells": _cells(row, metrics), **details.get((*board.key, row.name), {})}
            for row in board.levels
        ],
    }


def _cells(level: Level, metrics: list[str]) -> list[list[Any] | None]:
    cells = []
    for estimate in map(level.metrics.get, metrics):
        cell = [getattr(estimate, name) for name in _CELL] if estimate else None
        while cell and cell[-1] is None:
            cell.pop()
        cells.append(cell)
    return cells


def _compact(value: Any) -> Any:
    match value:
        case float():
            return float(f"{value:.5g}")
        case str():
            return printable(value)
        case date():
            return value.isoformat()
        case dict():
            return {key: _compact(item) for key, item in value.items()}
        case list() | tuple():
            return [_compact(item) for item in value]
    return value
