"""The transform step: dbt derives calls, signals, metrics and strata for the sessions that changed.

A scheduler may run another run's steps between this one's, and so change the tables after a gate has passed.
Each later step therefore notes the version of the tables that it saw, and is repeated if that is out of date.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial

import duckdb
import msgspec
import polars as pl

from netlift.assembly import merge
from netlift.reviewing import scoring
from netlift.steps import label
from netlift.steps.runs import definitions
from netlift.steps.runs.job import Job
from netlift.steps.runs.operations import read_operations
from netlift.warehouse import build, dbt
from netlift.warehouse.definitions import overlay
from netlift.warehouse.snapshot import open_snapshot


def run(job: Job) -> None:
    _build_marts(job)
    definitions.refresh(job, _marts_version(job))
    scoring.score_reviews(job.workspace, job.lake, partial(_describe, job))


def _describe(job: Job, database: duckdb.DuckDBPyConnection) -> None:
    label.describe(
        database, job, label.chosen_cascade(job), definitions.own_signals(job, None), lambda *_: None
    )


def _build_marts(job: Job) -> None:
    state = build.sound_state(job.workspace)
    if state is None:
        label.run(job)
        _build_marts(job)
    elif state.has_work:
        dbt.transform(job.workspace)
        with build.connect(job.workspace) as database:
            database.begin()
            merge.finish_work(database)
            build.write_state(database, msgspec.structs.replace(state, has_work=False))
            database.commit()


def summarize(job: Job) -> str:
    with build.connect(job.workspace) as database:
        tables = [name for (name,) in database.execute("show tables").fetchall()]
        sizes = ", ".join(f"{database.table(name).shape[0]:,} {name}" for name in tables)
    return f"Rows in the tables: {sizes}."


def is_current(job: Job, step: str) -> bool:
    """Whether the step has completed, in this run, on the tables as they now stand."""
    return job.run.state.versions.get(step) == _version(job)


@contextmanager
def open_tables(
    job: Job, step: str, results: Mapping[str, pl.DataFrame] | None = None
) -> Iterator[duckdb.DuckDBPyConnection]:
    """The tables as they would be published. If the block completes, the step is current."""
    job.run.state.versions.pop(step, None)
    version = _version(job)
    with open_snapshot(job.workspace, {**read_operations(job), **(results or {})}) as database:
        yield database
    job.run.state.versions[step] = version


def _version(job: Job) -> str:
    run(job)
    return (overlay.read_stamp(job.workspace) or _marts_version(job)) + scoring.read_stamp(job.lake)


def _marts_version(job: Job) -> str:
    with build.connect(job.workspace) as database:
        state = build.read_state(database)
    return state.version if state else ""
