"""Fits the weights that ship, and prints their accuracy: `python -m netlift.labeling.feedback FILE...`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np
import typer
from numpy.typing import NDArray

from netlift.labeling.classifier import LABELS
from netlift.labeling.feedback.accuracy import MEASURED, Accuracy, mean_f1, predictions, score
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
    """Rows with `"held_out": true` are never fitted on, and give the published accuracy if there are any."""
    rows = [row for file in files for row in read_rows(file.read_bytes().splitlines(), file.name)]
    held_out = [row for row in rows if row.fields.get("held_out")]
    fitted = [row for row in rows if not row.fields.get("held_out")]
    real, written = by_owner(fitted), written_examples()
    print(f"| Messages | Count | {' | '.join(LABELS)} | Mean of four | First three, pooled |\n{'|---' * 9}|")
    given = cross_validated(real, lambda seen: fit(seen, written))
    scores = _report("cross-validated", truth(real), given)
    for field in ("lang", "sample"):
        values = np.array([str(row.fields.get(field) or "") for row in fitted])
        for value in sorted(set(values) - {""}):
            _report(f"{field} {value}", truth(real)[values == value], given[values == value])
    weights = fit(real, written)
    if held_out:
        results = FeedbackClassifier(weights, "trial").classify([row.exchange for row in held_out])
        scores = _report("held out", truth(by_owner(held_out)), predictions(results))
    weights.write(SHIPPED)
    MEASURED.write_bytes(msgspec.json.format(msgspec.json.encode(scores)) + b"\n")


def by_owner(rows: Iterable[Row]) -> list[Example]:
    """One person's repositories share that person's habits, so they count as one source."""
    examples = (row.example() for row in rows)
    return [msgspec.structs.replace(found, source=found.source.partition("/")[0]) for found in examples]


def _report(name: str, wanted: NDArray[np.bool_], given: NDArray[np.bool_]) -> tuple[Accuracy, ...]:
    """Prints a Markdown row of precision / recall / F1 (support)."""
    scores = score(wanted, given)
    cells = [f"{_shown(s.precision)} / {_shown(s.recall)} / {_shown(s.f1)} ({s.support})" for s in scores]
    true, found = wanted[:, _RARE], given[:, _RARE]
    pooled = 2 * (true & found).sum() / max(true.sum() + found.sum(), 1)
    print(f"| {name} | {len(wanted)} | {' | '.join(cells)} | {_shown(mean_f1(scores[:4]))} | {pooled:.2f} |")
    return scores


def _shown(value: float | None) -> str:
    return "–" if value is None else f"{value:.2f}"


if __name__ == "__main__":
    typer.run(main)
