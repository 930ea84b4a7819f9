"""The reviewed sessions' metrics: the same dbt models as everybody's, fed with the reviews' labels.

The two tables are kept in the lake, like the classifier's labels, under a stamp of all that they rest on.
"""

import hashlib
from collections.abc import Callable
from datetime import datetime

import duckdb
import polars as pl

from netlift.assembly import merge
from netlift.assembly.subset import assemble_chosen
from netlift.lake import Lake, Part
from netlift.reviewing.store import counted_reviews, digest_reviews, read_reviews
from netlift.sql import load_sql
from netlift.warehouse import build, dbt
from netlift.workspace import Workspace

_TABLES = {name: f"scored_reviews/{name}" for name in ("reviews", "reviewed_metrics")}


def score_reviews(
    workspace: Workspace, lake: Lake, describe: Callable[[duckdb.DuckDBPyConnection], None]
) -> None:
    """The marts must be up to date. `describe` labels the sessions in a database's `landed` schema."""
    stored = _parts(lake)
    if not lake.parts("reviews") or (counted := counted_reviews(read_reviews(lake))).is_empty():
        lake.commit([], stored)
        return
    with build.connect(workspace) as database:
        database.register("counted", counted)
        built: pl.DataFrame = database.sql(load_sql(__package__, "built_sessions")).pl()
        state = build.read_state(database) or build.BuildState("")
    stamp = hashlib.sha256(f"{state.rules}{digest_reviews(counted)}{built.write_csv()}".encode()).hexdigest()
    if [part.tag for part in stored] == [stamp] * len(_TABLES):
        return
    if built.is_empty():
        lake.commit([], stored)
        return
    with build.scratch(workspace) as scratch:
        with build.connect(scratch) as database:
            merge.open_fragments(database, lake)
            database.register("chosen", built.select("session_id").unique())
            assemble_chosen(database, lake, state.idle_before or datetime.min)  # noqa: DTZ901
            describe(database)
            database.register("counted", counted)
            database.execute(load_sql(__package__, "apply_reviews"))
            messages: pl.DataFrame = database.sql("from reviewed order by session_id, position").pl()
        dbt.run_dbt(scratch, [*dbt.BUILD, "--select", "+session_metrics"])
        with build.connect(scratch) as database:
            values = database.sql("select session_id, metric, value from session_metrics").pl()
    metrics = built.drop("records").join(values, on=["session_id", "metric"], maintain_order="left")
    frames = messages, metrics.join(messages, on="session_id", how="semi", maintain_order="left")
    tables = zip(_TABLES.values(), frames, strict=True)
    lake.commit([lake.write(table, frame, tag=stamp) for table, frame in tables], stored)


def read_scored(lake: Lake) -> dict[str, pl.DataFrame]:
    """The published tables `reviews` and `reviewed_metrics`, if there are any reviews."""
    return {name: lake.read(parts) for name, table in _TABLES.items() if (parts := lake.parts(table))}


def read_stamp(lake: Lake) -> str:
    return next((part.tag for part in _parts(lake)), "")


def _parts(lake: Lake) -> list[Part]:
    return [part for table in _TABLES.values() for part in lake.parts(table)]
