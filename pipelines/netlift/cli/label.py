"""`netlift label`."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.table import Column, Table

from netlift.cli.console import err, out, printable
from netlift.cli.options import Home
from netlift.errors import UsageError
from netlift.workspace import Workspace

if TYPE_CHECKING:
    from netlift.labeling.classifier import Classification, Exchange
    from netlift.labeling.feedback.accuracy import Accuracy
    from netlift.labeling.feedback.messages import Row


def label(
    file: Annotated[
        Path,
        typer.Argument(help="JSON Lines with `text`, and optional `context` and `previous`. `-` is stdin."),
    ],
    score: Annotated[
        bool, typer.Option("--score", help="Print precision, recall and F1 against each row's `labels`.")
    ] = False,
    refit: Annotated[
        bool, typer.Option("--refit", help="Refit on each row's `labels`, and keep the weights if they help.")
    ] = False,
    llm: Annotated[
        bool,
        typer.Option("--llm", help="Send the redacted rows to the configured language model, as a run does."),
    ] = False,
    home: Home = None,
) -> None:
    """Label users' messages as confirmation, praise, complaint, correction or change of mind."""
    from netlift.labeling.feedback import accuracy, load
    from netlift.labeling.feedback.messages import truth

    workspace, rows = Workspace.locate(home), _rows(file)
    if (score or refit) and not rows:
        raise UsageError("There are no messages. Give a file with one JSON object a line.")
    if refit and llm:
        raise UsageError("Only the default classifier can be refitted. Leave out --llm or --refit.")
    if refit:
        _refit(rows, workspace)
        return
    examples = [row.example() for row in rows] if score else []
    exchanges = [row.exchange for row in rows]
    results = _ask_llm(exchanges, workspace) if llm else load(workspace).classify(exchanges)
    if unlabelled := sum(not result.covered for result in results):
        cause = "the endpoint refused them" if llm else "their language is not covered"
        err.print(f"{unlabelled} of {len(rows)} messages got no label, as {cause}.")
    if score:
        _print_scores(accuracy.score(truth(examples), accuracy.predictions(results)))
        return
    for row, result in zip(rows, results, strict=True):
        line = json.dumps(
            row.fields | {"predicted": [held.label for held in result.labels]}, ensure_ascii=False
        )
        # A lone surrogate is written as the escape that it was read from.
        sys.stdout.buffer.write(line.encode(errors="backslashreplace") + b"\n")


def _rows(file: Path) -> list["Row"]:
    from netlift.labeling.feedback.messages import read_rows

    if str(file) == "-":
        return list(read_rows(sys.stdin.buffer, "The input"))
    try:
        with file.open("rb") as stream:
            return list(read_rows(stream, str(file)))
    except OSError as error:
        raise UsageError(f"Cannot read {file}: {error.strerror}.") from error


def _ask_llm(exchanges: Sequence["Exchange"], workspace: Workspace) -> list["Classification"]:
    from msgspec.structs import astuple

    from netlift.config import load_config
    from netlift.labeling.cascade import Cascade
    from netlift.labeling.classifier import Exchange
    from netlift.labeling.feedback import load
    from netlift.labeling.llm import FewShotClassifier
    from netlift.privacy.pseudonyms import peek_pseudonyms
    from netlift.privacy.redaction import Redactor

    config = load_config(workspace)
    if config.labeling.llm is None:
        raise UsageError(f"--llm needs an endpoint. Set labeling.llm in {workspace.settings}.")
    redactor = Redactor(peek_pseudonyms(workspace), config.privacy.patterns)
    columns = map(redactor.lines, zip(*map(astuple, exchanges), strict=True))
    redacted = [Exchange(*texts) for texts in zip(*columns, strict=True)]
    return Cascade(load(workspace), FewShotClassifier(config.labeling.llm)).classify(redacted)


def _refit(rows: Sequence["Row"], workspace: Workspace) -> None:
    from netlift.labeling.feedback.model import refitted_path
    from netlift.labeling.feedback.refitting import refit

    result = refit([row.example() for row in rows], workspace)
    for title, scores in (("Shipped", result.shipped), ("\nRefitted, cross-validated", result.refitted)):
        out.print(title)
        _print_scores(scores)
    if result.kept:
        err.print(printable(f"Wrote {refitted_path(workspace)}. The next run labels every message again."))
    else:
        err.print("Refitting did not beat the shipped weights, so nothing was written.")


def _print_scores(scores: Sequence["Accuracy"]) -> None:
    from netlift.labeling.feedback.accuracy import mean_f1

    def shown(value: float | None) -> str:
        return "-" if value is None else f"{value:.2f}"

    figures = (Column(name, justify="right") for name in ("precision", "recall", "F1", "messages"))
    table = Table("label", *figures, box=None, pad_edge=False)
    for row in scores:
        table.add_row(row.label, shown(row.precision), shown(row.recall), shown(row.f1), str(row.support))
    # A change of mind enters no metric, so it stays out of the mean.
    table.add_row("mean of the first four", "", "", shown(mean_f1(scores[:4])), "")
    out.print(table)
