"""Fits the weights that ship, and prints their accuracy: `python -m netlift.labeling.feedback FILE...`."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np
import typer
from numpy.typing import NDArray

from netlift.labeling.classifier import LABELS
from netlift.labeling.feedback.accuracy import MEASURED, mean_f1, predictions, score
from netlift.labeling.feedback.fitting import fit
from netlift.labeling.feedback.messages import Example, Row, read_rows, truth, written_examples
from netlift.labeling.feedback.model import FeedbackClassifier
from netlift.labeling.feedback.refitting import cross_validated
from netlift.labeling.feedback.weights import SHIPPED

# Confirmation, praise and complaint, which are each too rare to be measured well alone.
_RARE = slice(0, 3)


def main(
    files: Annotated[list[Path], typer.Argument(help="Real labelled messages, with `source` and `lang`.")],
) -> None:
    """Rows with `"held_out": true` are only scored. If there are none, all are cross-validated by source."""
    rows = [row for file in files for row in read_rows(file.read_bytes().splitlines(), file.name)]
    real = by_owner(row for row in rows if not row.fields.get("held_out"))
    scored, written = [row.example() for row in rows if row.fields.get("held_out")], written_examples()
    weights = fit(real, written)
    if scored:
        given = predictions(FeedbackClassifier(weights, "trial").classify([each.exchange for each in scored]))
    else:
        scored, given = real, cross_validated(real, lambda seen: fit(seen, written))
    _report(scored, given)
    weights.write(SHIPPED)
    MEASURED.write_bytes(msgspec.json.format(msgspec.json.encode(score(truth(scored), given))) + b"\n")


def by_owner(rows: Iterable[Row]) -> list[Example]:
    """One person's repositories share that person's habits, so they count as one source."""
    examples = (row.example() for row in rows)
    return [msgspec.structs.replace(found, source=found.source.partition("/")[0]) for found in examples]


def _report(examples: Sequence[Example], given: NDArray[np.bool_]) -> None:
    """A Markdown table of precision / recall / F1 (support)."""
    language, wanted = np.array([example.language for example in examples]), truth(examples)
    print(
        f"| Language | Messages | {' | '.join(LABELS)} | Mean of four | First three, pooled |\n{'|---' * 9}|"
    )
    for code in ("all", *sorted(set(language) - {""})):
        rows = (language == code) | (code == "all")
        scores = score(wanted[rows], given[rows])
        cells = [f"{_shown(s.precision)} / {_shown(s.recall)} / {_shown(s.f1)} ({s.support})" for s in scores]
        true, found = wanted[rows, _RARE], given[rows, _RARE]
        pooled = 2 * (true & found).sum() / max(true.sum() + found.sum(), 1)
        print(
            f"| {code} | {rows.sum()} | {' | '.join(cells)} | {_shown(mean_f1(scores[:4]))} | {pooled:.2f} |"
        )


def _shown(value: float | None) -> str:
    return "–" if value is None else f"{value:.2f}"


if __name__ == "__main__":
    typer.run(main)
