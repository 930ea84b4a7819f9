"""What both gates do: run the suites, keep their checks, and stop the run on a failure."""

import logging
from collections.abc import Sequence

import duckdb
import msgspec
import polars as pl

from netlift import quality
from netlift.errors import GateError
from netlift.steps.runs import alerting
from netlift.steps.runs.job import Job

log = logging.getLogger(__name__)

_WAYS_OUT = {
    "tables": "Mend those sessions or files, or list them under `exclude` in netlift.yaml, and run again.",
    "results": "List the sessions or dates at fault under `exclude` in netlift.yaml, and run again.",
}


def enforce(job: Job, database: duckdb.DuckDBPyConnection, stage: quality.Stage) -> None:
    checks = quality.check(database, stage, job.workspace)
    nameless = [msgspec.structs.replace(check, culprits="") for check in checks]
    (job.folder / f"checks-{stage}.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(nameless))
    if warned := _failures(checks, "warning"):
        log.warning("The quality gate on the %s warns: %s.", stage, warned)
    if failed := _failures(checks, "error"):
        opening = f"The quality gate on the {stage} failed, so nothing was published."
        # An alert leaves the machine, so it names no session or file.
        alerting.gate_failed(job, stage, f"{opening} {_failures(nameless, 'error')}. See `netlift status`.")
        raise GateError(
            f"{opening} {failed}. {_WAYS_OUT[stage]} To publish regardless, give the check "
            f"`severity: warning` in a copy of its suite in the workspace's expectations/{stage}/."
        )
    alerting.gate_passed(job, stage)


def summarize(job: Job, stage: quality.Stage) -> str:
    checks = read_checks(job).filter(stage=stage)
    suites = ", ".join(checks["suite"].unique().sort())
    return f"{checks['passed'].sum()} of {checks.height} checks on the {stage} passed. Suites: {suites}."


def _failures(checks: Sequence[quality.Check], severity: str) -> str:
    return "; ".join(
        f"{check.suite}: {check.name} ({check.detail}{check.culprits and f', such as {check.culprits}'})"
        for check in checks
        if not check.passed and check.severity == severity
    )


def read_checks(job: Job) -> pl.DataFrame:
    """The checks that this run's gates made, as the table `gate_checks`."""
    checks = [pl.read_ndjson(path, infer_schema_length=None) for path in sorted(job.folder.glob("checks-*"))]
    return pl.concat(checks, how="vertical_relaxed")
