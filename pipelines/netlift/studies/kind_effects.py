"""The overall score inside each kind of task, under the study's own design."""

from dataclasses import replace

import polars as pl

from netlift.inference import OVERALL, compare
from netlift.studies.leaderboard import metric_directions, oriented_effects
from netlift.studies.study import Study


def kind_effects(study: Study) -> pl.DataFrame | None:
    """None where users were assigned, since what they go on to ask for is an outcome."""
    weights = {column: weight for column, weight in study.question.overall.items() if weight}
    kinds = study.frame["task_kind"]
    if not weights or not kinds.count() or study.frame["by_user"].filter(kinds.is_not_null()).any():
        return None
    question = replace(
        study.question,
        outcomes=tuple(weights),
        overall=weights,
        baseline="uniform",
        method="stratified",
        permutations=0,
    )
    parts = []
    for kind in kinds.unique().drop_nulls().sort():
        own = study.frame.select(*{"user", *question.columns}).filter(kinds == kind)
        comparison = compare(own, question, keep_fits=False)
        users = own.group_by("level").agg(n_users=pl.col("user").drop_nulls().n_unique())
        effects = comparison.effects.filter(metric=OVERALL).join(users, on="level", maintain_order="left")
        table = oriented_effects(effects, metric_directions(study.metrics, comparison))
        parts.append(table.with_columns(pl.col("rate") + pl.col("offset"), task_kind=pl.lit(kind)))
    return pl.concat(parts)
