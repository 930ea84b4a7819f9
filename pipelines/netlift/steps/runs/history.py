"""The lake's record of runs, the failed ones included."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

import msgspec
import polars as pl

from netlift.errors import FullDiskError, GateError, NetliftError
from netlift.lake import Lake
from netlift.lake.tables import schema_of
from netlift.privacy.consent import Refusals
from netlift.privacy.leftovers import Leftovers
from netlift.privacy.pseudonyms import peek_pseudonyms
from netlift.privacy.redaction import Redactor
from netlift.steps.runs.job import Job, Run, utc_now
from netlift.workspace import Workspace

_VERSIONED = ("netlift", "dbt-core", "duckdb", "polars", "great-expectations")
_NOTE = "full-disk"

RUNS = schema_of(
    {
        "run_id": pl.String,
        "as_of": pl.Date,
        "window_days": pl.Int32,
        "status": pl.String,
        "failed_step": pl.String,
        "error": pl.String,
        "started_at": pl.Datetime("us"),
        "finished_at": pl.Datetime("us"),
        "counts": pl.String,
        "seconds": pl.String,
        "versions": pl.String,
        "seed": pl.Int64,
        "excluded": pl.String,
        "inputs": pl.String,
        "change": pl.String,
    }
)


def record_run(
    job: Job, failed_step: str | None = None, error: Exception | None = None, *, run: Run | None = None
) -> None:
    """Records how the job's run ended, or another. A retry's record replaces the earlier one."""
    run = run or job.run
    redactor = Redactor(peek_pseudonyms(job.workspace), job.config.privacy.patterns)
    listed = msgspec.structs.asdict(job.config.exclude)
    excluded = {kind: redactor.name_list(names) for kind, names in listed.items() if names}
    status, message = "provisional" if run.request.provisional else "published", None
    if error:
        status = "gate_failed" if isinstance(error, GateError) else "failed"
        # Only netlift's own messages are known to quote no user's text.
        (message,) = redactor.lines([str(error) if isinstance(error, NetliftError) else type(error).__name__])
    row = {
        "run_id": run.run_id,
        "as_of": run.as_of,
        "window_days": run.window_days,
        "status": status,
        "failed_step": failed_step,
        "error": message,
        "started_at": run.started_at,
        "finished_at": utc_now(),
        "counts": json.dumps(run.counts),
        "seconds": json.dumps(run.seconds),
        "versions": json.dumps({name: version(name) for name in _VERSIONED}),
        "seed": job.config.estimation.seed,
        "excluded": _without_forgotten_ids(job, redactor, json.dumps(excluded)) if excluded else None,
        "inputs": json.dumps(run.provenance) if run.provenance else None,
        "change": run.change,
    }
    job.lake.commit([job.lake.write("runs", pl.DataFrame([row], RUNS))])


def _without_forgotten_ids(job: Job, redactor: Redactor, excluded: str) -> str:
    leftovers = Leftovers(Refusals(job.lake, redactor.pseudonyms))
    return leftovers.changes("runs", pl.Series("excluded", [excluded])).get(excluded, excluded)


def read_runs(lake: Lake) -> pl.DataFrame:
    return lake.read(lake.parts("runs"), RUNS).unique("run_id", keep="last").sort("started_at")


@contextmanager
def noting_full_disk(workspace: Workspace, run_id: str, step: Callable[[], str]) -> Iterator[None]:
    """A full disk has no room for the run's record, so it is put in the name of an empty file."""
    try:
        yield
    except FullDiskError:
        with suppress(OSError):
            (workspace.build / f"{_NOTE}.{run_id}.{step()}").touch()
        raise


def read_unrecorded_runs(workspace: Workspace, lake: Lake) -> pl.DataFrame:
    """The runs that failed on a full disk, and that the lake does not have."""
    rows = []
    for path in _notes(workspace):
        _, run_id, step = path.name.split(".")
        started_at = datetime.fromisoformat(run_id.partition("-")[0])
        failure = {"status": "failed", "failed_step": step, "error": "The disk was full."}
        rows.append({"run_id": run_id, "started_at": started_at, "finished_at": started_at, **failure})
    noted = pl.DataFrame(rows, RUNS)
    return noted.join(read_runs(lake), on="run_id", how="anti") if rows else noted


def record_unrecorded_runs(workspace: Workspace, lake: Lake) -> None:
    if (runs := read_unrecorded_runs(workspace, lake)).height:
        lake.commit([lake.write("runs", runs)])
    for path in _notes(workspace):
        path.unlink()


def _notes(workspace: Workspace) -> list[Path]:
    return sorted(workspace.build.glob(f"{_NOTE}.*.*"))
