"""The report's explanations, read from the table of that name."""

from dataclasses import dataclass, fields, replace

import duckdb

from netlift.reporting.leaderboard import Board, Report
from netlift.sql import load_sql
from netlift.studies.why.figures import Explanation, Figure


@dataclass(frozen=True)
class ExplainedBoard:
    board: Board
    # Each with what its baseline is to its candidate.
    pairs: tuple[tuple[Explanation, str], ...]


def read_explanations(database: duckdb.DuckDBPyConnection, report: Report) -> list[ExplainedBoard]:
    # An earlier release's warehouse has no such table.
    if not database.execute("from information_schema.tables where table_name = 'explanations'").fetchall():
        return []
    boards = (_explained(database, report, board) for board in report.main_boards if board.ranked)
    return [board for board in boards if board.pairs]


def _explained(database: duckdb.DuckDBPyConnection, report: Report, board: Board) -> ExplainedBoard:
    query = load_sql("netlift.reporting", "explanations", may_show=report.disclosure.enough())
    rows = database.sql(query, params=board.parameters).pl()
    versions = database.execute("select distinct level, other from comparisons where is_successor").fetchall()
    places, first = {row.level: place for place, row in enumerate(board.ranked)}, board.ranked[0]
    pairs = []
    for (level, other), own in rows.partition_by("level", "other", as_dict=True).items():
        figures = [Figure(**row) for row in own.select(field.name for field in fields(Figure)).to_dicts()]
        if level not in places or other not in places or figures[0].part != "overall":
            continue
        figures[0] = replace(figures[0], note=figures[0].note and report.disclosure.mask(figures[0].note))
        found = Explanation(
            baseline=other,
            candidate=level,
            population=board.population,
            design=first.design,
            comparison=first.comparison,
            figures=tuple(figures),
        )
        pairs.append((found, "the version before" if (level, other) in versions else "first place"))
    return ExplainedBoard(board, tuple(sorted(pairs, key=lambda pair: (places[pair[0].candidate], pair[1]))))
