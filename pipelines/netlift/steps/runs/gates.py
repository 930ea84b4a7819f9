"""What both gates do: run the suites, keep their checks, and stop the run on a failure."""

from typing import Literal

import duckdb
import msgspec
import polars as pl

from netlift import quality
from netlift.errors import GateError
from netlift.steps.runs import alerting
from netlift.steps.runs.job import Job


def enforce(job: Job, database: duckdb.DuckDBPyConnection, stage: Literal["tables", "results"]) -> None:
    checks = quality.check(database, stage, job.workspace)
    (job.folder / f"checks-{stage}.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(checks))
    if failed := [check for check in checks if not check.passed]:
        named = "; ".join(f"{check.suite}: {check.name} ({check.detail})" for check in failed)
        message = f"The quality gate on the {stage} failed, so nothing was published. {named}"
        alerting.gate_failed(job, stage, message)
        raise GateError(message)
    alerting.gate_passed(job, stage)


def read_checks(job: Job) -> pl.DataFrame:
    """The checks that this run's gates made, as the table `gate_checks`."""
    checks = [pl.read_ndjson(path, infer_schema_length=None) for path in sorted(job.folder.glob("checks-*"))]
    return pl.concat(checks, how="vertical_relaxed")
