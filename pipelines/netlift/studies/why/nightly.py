"""The table `explanations`: each model against the version before it, and against first place."""

from collections.abc import Mapping
from dataclasses import asdict, fields, replace

import polars as pl

from netlift.inference import OVERALL
from netlift.labeling.shell.programs import WELL_KNOWN
from netlift.studies.self_checks import Check
from netlift.studies.study import Study
from netlift.studies.why.explain import explain_gaps
from netlift.studies.why.figures import Figure, Pair
from netlift.warehouse.failures import SessionDetails

# Netlift's own vocabularies. Any other name of a subset is the team's.
_PUBLIC_SPLITS = ("task_kind", "task_category")


def choose_pairs(board: Mapping[str, pl.DataFrame]) -> list[Pair]:
    """`board` has one board's rows of the result tables. The pairs come in order of rank."""
    ranked = board["leaderboard"].filter(metric=OVERALL).drop_nulls("rank").sort("rank", "level")["level"]
    compared = board["comparisons"].filter(metric=OVERALL, status="ok")
    pairs: list[Pair] = []
    for level in ranked:
        own = compared.filter(level=level)
        for other in (*own.filter("is_successor")["other"], *own.filter(other=ranked[0])["other"]):
            if Pair(other, level) not in pairs and Pair(level, other) not in pairs:
                pairs.append(Pair(other, level))
    return pairs


def explanation_rows(
    study: Study, details: SessionDetails, pairs: list[Pair], board: Mapping[str, pl.DataFrame]
) -> pl.DataFrame:
    """It is stored and reported, so it names no project, declared type of task or private script."""
    checks = [Check(**row) for row in board["self_checks"].select(f.name for f in fields(Check)).to_dicts()]

    def published_checks(_: Study, lead: pl.DataFrame) -> list[Check]:
        ahead = lead.select("level", "other").row(0)
        return [check for check in checks if check.kind == "placebo" or (check.level, check.other) == ahead]

    rows = [
        {"level": found.candidate, "other": found.baseline, "place": place, **asdict(_anonymous(figure))}
        for found in explain_gaps(study, details, pairs, board["comparisons"], published_checks)
        for place, figure in enumerate(found.figures, 1)
    ]
    return pl.DataFrame(rows, infer_schema_length=None)


def _anonymous(figure: Figure) -> Figure:
    return replace(
        figure,
        name=None if figure.measure == "program" and figure.name not in WELL_KNOWN else figure.name,
        subset=figure.subset if figure.split_by in _PUBLIC_SPLITS else None,
    )
