"""The estimate step: leaderboards for the window, and a verdict for each declared experiment."""

import shutil
from functools import partial

import polars as pl

from netlift.monitoring.verdicts.evaluation import declared_verdicts, with_window
from netlift.steps import transform
from netlift.steps.results import compute_results
from netlift.steps.rewind import rewind
from netlift.steps.runs.job import Job
from netlift.steps.shards.estimate import read_gathered
from netlift.warehouse.buffers import release_large_arrays


def run(job: Job) -> None:
    release_large_arrays()
    with transform.open_tables(job, __name__) as database:
        if job.run.request.dated:
            rewind(database, job)
        ready = partial(read_gathered, job)
        results = compute_results(database, job.as_of, job.run.window_days, job.config, ready)
        config = with_window(job.config, job.run.window_days)
        results["verdicts"] = declared_verdicts(database, config.experiments, job.as_of, config)
    folder = job.folder / "results"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for name, frame in results.items():
        frame.write_parquet(folder / f"{name}.parquet")


def summarize(job: Job) -> str:
    results = read_staged(job)
    statuses = results["leaderboard"]["status"].value_counts().sort("status").rows()
    rows = ", ".join(f"{count:,} {status}" for status, count in statuses) or "none"
    return f"Rows of the leaderboard: {rows}. Rows of verdicts: {results['verdicts'].height:,}."


def ensure(job: Job) -> None:
    """Estimates, unless this run has done so from the tables as they now stand."""
    if not transform.is_current(job, __name__):
        run(job)


def read_staged(job: Job) -> dict[str, pl.DataFrame]:
    """The run's result tables, which wait in its folder until they are published."""
    return {
        path.stem: pl.read_parquet(path, glob=False) for path in sorted(job.folder.glob("results/*.parquet"))
    }
