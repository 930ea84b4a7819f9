"""`netlift explain`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING, Annotated

import typer

from netlift.cli.console import out, printable
from netlift.cli.options import Home
from netlift.errors import UsageError
from netlift.workspace import Workspace

if TYPE_CHECKING:
    from netlift.warehouse.explanation import Call, Examples, Signal, Story

_Line = tuple[str, str]  # text and style
_STYLES = {1: "green", 0: "yellow", -1: "red"}
_LONGEST_QUIET_RUN = 5


def explain(
    session_id: Annotated[str | None, typer.Argument(help="A session's id, or a unique start of it.")] = None,
    model: Annotated[str | None, typer.Option(help="Show examples of this model's signals.")] = None,
    signal: Annotated[
        str | None, typer.Option(help="Show examples of this signal, such as correction.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, max=100_000, help="How many examples.")] = 10,
    every_call: Annotated[
        bool, typer.Option("--all", help="List long runs of uneventful calls too.")
    ] = False,
    home: Home = None,
) -> None:
    """Show a session's timeline with its signals, or examples behind a model's score."""
    from netlift.warehouse.explanation import read_examples, read_story
    from netlift.warehouse.publish import open_warehouse

    if (session_id is None) == (model is None and signal is None):
        raise UsageError("Give either a session's id, or --model and --signal for examples.")
    with open_warehouse(Workspace.locate(home)) as database:
        if session_id is None:
            lines = _examples(read_examples(database, model, signal, limit))
        else:
            lines = _timeline(read_story(database, session_id), every_call=every_call)
    for text, style in lines:
        out.print(printable(text), style=style, soft_wrap=True)


def _timeline(story: Story, *, every_call: bool) -> Iterator[_Line]:
    began = f"{story.started_at:%Y-%m-%d %H:%M} UTC" if story.started_at else "undated"
    yield f"Session {story.session_id}", "bold"
    yield f"{story.model or 'no model'} · {story.source_format} · {began} · stratum {story.stratum}", ""
    replies = {reply.turn: reply for reply in story.replies}
    # A call is listed before the signals that it caused.
    entries: dict[int | None, list[tuple[int, Call | None, Signal | None]]] = defaultdict(list)
    for call in story.calls:
        entries[call.turn].append((call.position, call, None))
    for found in story.signals:
        entries[found.turn].append((found.position, None, found))
    repairs = {call.repaired_at for call in story.calls} | {found.position for found in story.signals}

    def is_quiet(entry: tuple[int, Call | None, Signal | None]) -> bool:
        position, call, _ = entry
        return bool(call and call.outcome in {"ok", "unknown"} and position not in repairs and not every_call)

    for turn in sorted({*replies, *entries}, key=lambda turn: (turn is None, turn)):
        heading = ["Turn not given" if turn is None else f"Turn {turn}"]
        if turn is not None and (reply := replies.get(turn)):
            heading += [reply.model or "", f"{reply.ts:%H:%M:%S}" if reply.ts else ""]
        yield "", ""
        yield " · ".join(filter(None, heading)), "bold"
        for quiet, group in groupby(sorted(entries[turn], key=lambda entry: entry[0]), is_quiet):
            run = list(group)
            if quiet and len(run) > _LONGEST_QUIET_RUN:
                yield f"        … {len(run)} calls with no signal (--all lists them)", "dim"
                continue
            for _, entry_call, entry_signal in run:
                yield from _call(entry_call) if entry_call else ()
                yield from _signal(entry_signal) if entry_signal else ()
    yield "", ""
    yield "Metrics", "bold"
    yield from ((f"  {name:<24}{value:,.10g}", "") for name, value in _rounded(story))
    if unmeasured := [name for name, value in story.metrics if value is None]:
        yield f"  Not measured: {', '.join(unmeasured)}", "dim"


def _rounded(story: Story) -> list[tuple[str, float]]:
    return [(name, round(value, 3)) for name, value in story.metrics if value is not None]


def _call(call: Call) -> Iterator[_Line]:
    notes = [
        call.error_class,
        call.rule and f"rule {call.rule}",
        call.repaired_at and f"repaired by #{call.repaired_at}",
        call.thread != "main" and f"sub-agent {call.thread}",
    ]
    noted = ", ".join(note for note in notes if isinstance(note, str))
    action = " ".join(call.action.split())
    action = action if len(action) <= 100 else f"{action[:99]}…"
    yield f"  #{call.position:<4} {call.outcome:<11} {action}" + (f"  ({noted})" if noted else ""), ""


def _signal(found: Signal) -> Iterator[_Line]:
    sign = {1: "+", -1: "-"}.get(found.polarity, "=")
    confidence = f", confidence {found.confidence:.2f}" if found.confidence not in {None, 1} else ""
    cause = f"found by {found.detector}{confidence}"
    yield (
        f"        {sign} {found.signal_type} of {found.model or 'no model'}, {cause}",
        _STYLES[found.polarity],
    )
    if found.evidence:
        yield f"          {' '.join(found.evidence.split())}", "dim"


def _examples(examples: Examples) -> Iterator[_Line]:
    subject = " of ".join(filter(None, [examples.signal_type or "signals", examples.model]))
    yield (
        f"{subject}: {examples.signal_count:,} in {examples.session_count:,} sessions, over all history",
        "bold",
    )
    for found in examples.signals:
        yield "", ""
        yield found.session_id + (f" · turn {found.turn}" if found.turn is not None else ""), ""
        yield from _signal(found)
    if examples.signals:
        yield "", ""
        yield "`netlift explain SESSION_ID` shows a whole session.", "dim"
