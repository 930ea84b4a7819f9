"""The alert and estimate steps, and the gates on either side of them."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Literal

import duckdb
import msgspec
import polars as pl

from netlift import quality
from netlift.errors import GateError
from netlift.landing.ledger import read_files, read_rejects
from netlift.landing.side_tables import read_assigned_units
from netlift.steps import alerting, deriving
from netlift.steps.rewinding import rewind
from netlift.steps.runs.history import read_runs
from netlift.steps.runs.job import Job
from netlift.warehouse import build
from netlift.warehouse.snapshot import open_snapshot


def gate_tables(job: Job) -> None:
    with _snapshot(job, "gate_tables", {}) as database:
        _gate(job, database, "tables")


def alert(job: Job) -> None:
    """Looks for regressions in tables that have passed their gate, and for quiet sources."""
    if job.run.idle:
        job.run.idle = not alerting.check(job, None)
        return
    pass_tables(job)
    with open_snapshot(job.workspace, {}) as database:
        alerting.check(job, database)


def estimate(job: Job) -> None:
    from netlift.monitoring.experiments import declared_verdicts
    from netlift.steps.orders import kept_pieces
    from netlift.steps.results import compute_results

    with _snapshot(job, "estimate", {}) as database:
        if job.run.dated:
            rewind(database, job)
        ready = partial(kept_pieces, job)
        results = compute_results(database, job.as_of, job.run.window_days, job.config, ready)
        results["verdicts"] = declared_verdicts(
            database, job.config.experiments, job.as_of, job.config.estimation
        )
    folder = job.folder / "results"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for name, frame in results.items():
        frame.write_parquet(folder / f"{name}.parquet")


def gate_results(job: Job) -> None:
    with _snapshot(job, "gate_results", _staged_results(job)) as database:
        _gate(job, database, "results")


def pass_tables(job: Job) -> None:
    """Gates the tables, unless this run has gated them as they now stand."""
    if job.run.saw.get("gate_tables") != _settled_version(job):
        gate_tables(job)


def passed_results(job: Job) -> dict[str, pl.DataFrame]:
    """The run's results, once both gates have passed on the tables as they now stand.

    A scheduler may run another run's steps between this one's, and so change the tables after a gate.
    """
    current = _settled_version(job)
    for step in (gate_tables, estimate, gate_results):
        if job.run.saw.get(step.__name__) != current:
            step(job)
    checks = [pl.read_ndjson(path, infer_schema_length=None) for path in sorted(job.folder.glob("checks-*"))]
    return {**_staged_results(job), "gate_checks": pl.concat(checks, how="vertical_relaxed")}


def operations(job: Job) -> dict[str, pl.DataFrame]:
    """The tables that account for the pipeline's own work."""
    return {
        "files": read_files(job.lake),
        "rejects": read_rejects(job.lake),
        "runs": read_runs(job.lake),
        "assigned_units": read_assigned_units(job.lake),
        "alerts": alerting.read_alerts(job.lake),
    }


def _staged_results(job: Job) -> dict[str, pl.DataFrame]:
    return {
        path.stem: pl.read_parquet(path, glob=False) for path in sorted(job.folder.glob("results/*.parquet"))
    }


def _settled_version(job: Job) -> str:
    deriving.transform(job)
    with build.connect(job.workspace) as database:
        state = build.read_state(database)
    return state.version if state else ""


@contextmanager
def _snapshot(job: Job, step: str, results: dict[str, pl.DataFrame]) -> Iterator[duckdb.DuckDBPyConnection]:
    job.run.saw.pop(step, None)
    version = _settled_version(job)
    with open_snapshot(job.workspace, {**operations(job), **results}) as database:
        yield database
    job.run.saw[step] = version


def _gate(job: Job, database: duckdb.DuckDBPyConnection, stage: Literal["tables", "results"]) -> None:
    checks = quality.check(database, stage, job.workspace)
    (job.folder / f"checks-{stage}.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(checks))
    if failed := [check for check in checks if not check.passed]:
        named = "; ".join(f"{check.suite}: {check.name} ({check.detail})" for check in failed)
        message = f"The quality gate on the {stage} failed, so nothing was published. {named}"
        alerting.gate_failed(job, stage, message)
        raise GateError(message)
    alerting.gate_passed(job, stage)
