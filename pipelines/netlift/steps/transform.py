"""The transform step: dbt derives calls, signals, metrics and strata for the sessions that changed.

A scheduler may run another run's steps between this one's, and so change the tables after a gate has passed.
Each later step therefore notes the version of the tables that it saw, and is repeated if that is out of date.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from importlib import import_module

import duckdb
import msgspec
import polars as pl

from netlift import quality
from netlift.assembly import merge
from netlift.reviewing import scoring
from netlift.steps import label
from netlift.steps.runs import definitions, freshness
from netlift.steps.runs.job import Job
from netlift.steps.runs.operations import read_operations
from netlift.warehouse import build, dbt
from netlift.warehouse.definitions import overlay
from netlift.warehouse.snapshot import open_snapshot


def run(job: Job) -> None:
    job.run.state.request = freshness.digest_request(job, version(job))
    job.run.idle = freshness.is_exported(job)


def version(job: Job) -> str:
    """Brings the tables up to date, and names their version.

    While the job holds the lock, only its own label step or another program can change them again.
    """
    if job.checked is None or job.checked[0] != build.file_stamp(job.workspace):
        marts = _build_marts(job)
        definitions.refresh(job, marts)
        scoring.score_reviews(job.workspace, job.lake, partial(_describe, job))
        name = (overlay.read_stamp(job.workspace) or marts) + scoring.read_stamp(job.lake)
        job.checked = build.file_stamp(job.workspace), name
    return job.checked[1]


def _describe(job: Job, database: duckdb.DuckDBPyConnection) -> None:
    label.describe(
        database, job, label.chosen_cascade(job), definitions.own_signals(job, None), lambda *_: None
    )


def _build_marts(job: Job) -> str:
    state = build.sound_state(job.workspace)
    if state is None:
        label.run(job)
        return _build_marts(job)
    if state.has_work:
        dbt.transform(job.workspace, partial(_load_libraries, job))
        with build.connect(job.workspace) as database:
            database.begin()
            merge.finish_work(database)
            state = build.write_state(database, msgspec.structs.replace(state, has_work=False))
            database.commit()
    return state.version


def _load_libraries(job: Job) -> None:
    """This process would only wait for dbt's. A scheduler does the later steps in other processes."""
    if not job.run.request.scheduled:
        quality.load()
        import_module("netlift.inference.permutation.p_values")
        import_module("netlift.inference.estimators.augmented")


def summarize(job: Job) -> str:
    with build.connect(job.workspace) as database:
        tables = [name for (name,) in database.execute("show tables").fetchall()]
        sizes = ", ".join(f"{database.table(name).shape[0]:,} {name}" for name in tables)
    return f"Rows in the tables: {sizes}."


def is_current(job: Job, step: str) -> bool:
    """Whether the step has completed, in this run, on the tables as they now stand."""
    return job.run.state.versions.get(step) == version(job)


@contextmanager
def open_tables(
    job: Job, step: str, results: Mapping[str, pl.DataFrame] | None = None
) -> Iterator[duckdb.DuckDBPyConnection]:
    """The tables as they would be published. If the block completes, the step is current."""
    job.run.state.versions.pop(step, None)
    seen = version(job)
    with open_snapshot(job.workspace, {**read_operations(job), **(results or {})}) as database:
        yield database
    job.run.state.versions[step] = seen
