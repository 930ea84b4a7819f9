"""`netlift why`."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from netlift.cli.console import err, out, printable
from netlift.cli.options import Home
from netlift.workspace import Workspace

if TYPE_CHECKING:
    from netlift.steps.why import Answer
    from netlift.studies.why.figures import Figure

_CAUSE_FIELDS = ("measure", "name", "split_by", "subset", "share", "baseline_value", "candidate_value")
_SUCCESS_FIELDS = (
    "baseline_value",
    "candidate_value",
    "baseline_coverage",
    "candidate_coverage",
    "significant",
)


class Population(StrEnum):
    LIVE = "live"
    BENCHMARK = "benchmark"


def why(
    baseline: Annotated[str, typer.Option(help="The level in use.")],
    candidate: Annotated[str, typer.Option(help="The level to explain.")],
    component: Annotated[
        str | None, typer.Option(help="What the levels are of.", show_default="the one that has both")
    ] = None,
    population: Annotated[
        Population | None, typer.Option(case_sensitive=False, show_default="live, if it can compare them")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    page: Annotated[bool, typer.Option(help="Write the private page, which quotes sessions.")] = True,
    home: Home = None,
) -> None:
    """Say where the gap between two models comes from, and show their sessions side by side."""
    import msgspec

    from netlift.config import load_config
    from netlift.config.monitoring import Experiment
    from netlift.monitoring.names import resolve_levels
    from netlift.steps.runs.lock import writer_lock
    from netlift.steps.why import answer, publish_privately
    from netlift.warehouse.publish import open_warehouse

    workspace = Workspace.locate(home)
    config = load_config(workspace)
    # A mistake is reported before the lock is waited for.
    with open_warehouse(workspace) as database:
        asked = resolve_levels(
            database, Experiment(baseline=baseline, candidate=candidate, component=component)
        )
    if page and not os.access(workspace.root, os.W_OK):
        err.print("No page is written: only the workspace's owner may read the sessions' text.")
        page = False
    if page:
        workspace.create()
    lock = writer_lock(workspace, "netlift why") if page else nullcontext()
    with lock, open_warehouse(workspace) as database:
        given = answer(database, asked, population and population.value, config)
        path = publish_privately(database, workspace, config, given) if page else None
    if as_json:
        typer.echo(msgspec.json.encode(_as_object(given, path)).decode())
        return
    for text, style in _lines(given):
        out.print(printable(text), style=style, soft_wrap=not out.is_terminal)
    if path:
        out.print(f"\nMatched sessions (private): {path}", soft_wrap=True)


def _as_object(given: Answer, page: Path | None) -> dict[str, object]:
    from netlift.reporting.why import sentences

    def entry(figure: Figure, *names: str, effect: str = "effect") -> dict[str, object]:
        values = asdict(figure)
        interval = {effect: figure.effect, "low": figure.ci_low, "high": figure.ci_high}
        return {name: values[name] for name in names} | interval

    found = given.explanation
    return {
        "baseline": found.baseline,
        "candidate": found.candidate,
        "component": given.component,
        "population": found.population,
        "as_of": given.as_of,
        "window_days": given.window_days,
        "design": found.design,
        **entry(found.overall, "significant"),
        "metrics": [
            {"metric": part.measure, "weight": part.share} | entry(part, effect="contribution")
            for part in found.part("metric")
        ],
        "tests": found.overall.tests,
        "causes": [
            {"finding": sentences.finding(found, cause)} | entry(cause, *_CAUSE_FIELDS)
            for cause in found.part("cause")
        ],
        "per_success": [
            {"metric": figure.measure, "success": figure.name} | entry(figure, *_SUCCESS_FIELDS)
            for figure in found.part("per_success")
        ],
        "verdict": given.verdict and given.verdict.verdict,
        "recommendation": given.recommendation,
        "notes": found.notes,
        "page": page and str(page),
    }


def _lines(given: Answer) -> Iterator[tuple[str, str]]:
    from netlift.reporting.formatting import points
    from netlift.reporting.why import sentences

    found, gap = given.explanation, ("", "")
    yield from ((given.recommendation, "bold"), (given.about, "dim"))
    if parts := found.part("metric"):
        yield from (
            gap,
            (f"The gap by metric (weight), in points. Positive favours {found.candidate}.", "bold"),
        )
        rows = [*((sentences.metric(part), part) for part in parts), ("Overall", found.overall)]
        width = max(len(name) for name, _ in rows)
        for name, part in rows:
            yield f"  {name:<{width}} {points(part.effect):>6}   {sentences.span(part)}", ""
    yield from (gap, ("Where it arises", "bold"))
    for cause in found.part("cause"):
        yield f"  {sentences.finding(found, cause)}", ""
        yield f"    {sentences.evidence(found, cause)}", "dim"
    yield f"  {sentences.tested(found)}", "dim"
    if amounts := found.part("per_success"):
        yield from (gap, ("For each success", "bold"))
        yield from ((f"  {sentences.spending(found, figure)}", "") for figure in amounts)
        yield f"  {sentences.success(found)}", "dim"
    yield from [gap] * bool(found.notes)
    yield from ((note, "dim") for note in found.notes)
