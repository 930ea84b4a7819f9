"""Running a stage's suites."""

from pathlib import Path
from typing import TYPE_CHECKING

import duckdb
import msgspec

from netlift.quality.suites import Severity, Stage, SuiteError, find_suites, read_suite
from netlift.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

# Great Expectations works in memory, so a query over a big table has to aggregate.
MAX_ROWS = 1_000_000


class Check(msgspec.Struct, frozen=True):
    """The outcome of one expectation. `detail` holds counts, never a value from the tables."""

    stage: Stage
    suite: str
    name: str
    passed: bool
    detail: str
    severity: Severity = "error"
    # A few of the sessions or files behind a failure. They are printed, and never published or sent.
    culprits: str = ""


def load() -> None:
    """Loads Great Expectations now. It takes seconds, which the first check would otherwise wait for."""
    from netlift.quality.validation import batches

    batches()


def check(database: duckdb.DuckDBPyConnection, stage: Stage, workspace: Workspace) -> list[Check]:
    """Runs every suite of the stage. A suite that cannot run is a failed check, not an exception."""
    suites = find_suites(stage, workspace)
    if not suites:
        return [Check(stage, stage, "the stage has suites", False, "none were found; install netlift again")]
    return [outcome for name, path in suites.items() for outcome in _run(database, stage, name, path)]


def _run(database: duckdb.DuckDBPyConnection, stage: Stage, name: str, path: Path) -> list[Check]:
    from netlift.quality.validation import validate

    severity: Severity = "error"
    try:
        suite = read_suite(path)
        severity = suite.severity
        results = validate(_frame(database, suite.query), suite.expectations)
    except SuiteError as error:
        return [Check(stage, name, "the suite runs", False, str(error), severity)]
    return [
        Check(stage, name, expectation.name, passed, detail, expectation.severity or severity, culprits)
        for expectation, (passed, detail, culprits) in zip(suite.expectations, results, strict=True)
    ]


def _frame(database: duckdb.DuckDBPyConnection, query: str) -> "pd.DataFrame":
    try:
        if [each.type for each in database.extract_statements(query)] != [duckdb.StatementType.SELECT]:
            raise SuiteError("its query must be one SELECT statement")
        frame = database.sql(query).limit(MAX_ROWS + 1).df()
    except (duckdb.ParserException, duckdb.CatalogException, duckdb.BinderException) as error:
        raise SuiteError(f"its query is wrong: {str(error).splitlines()[0]}") from error
    except duckdb.Error as error:
        # An error met while reading rows quotes the row.
        raise SuiteError(f"its query failed with {type(error).__name__}") from None
    if len(frame) > MAX_ROWS:
        raise SuiteError(f"its query returns more than {MAX_ROWS:,} rows; aggregate them with GROUP BY")
    return frame
