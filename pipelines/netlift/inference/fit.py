"""What an estimator is, and what it returns for one metric."""

from collections.abc import Callable
from dataclasses import dataclass

from netlift.inference.arrays import Floats, Ints
from netlift.inference.cells import Cells
from netlift.inference.question import Question
from netlift.inference.sample import Sample
from netlift.inference.variance.cluster_robust import WorkingModel
from netlift.inference.variance.intervals import Margins


@dataclass(frozen=True)
class Fit:
    """One metric's adjusted means. A contrast's variance is the sum of its squared influence values."""

    levels: Ints  # the sample's codes of the levels, which index the last axis below
    means: Floats
    influence: Floats  # clusters × levels
    traffic: Floats
    effective_n: Floats
    margins: Margins
    cells: Cells
    working_model: WorkingModel
    rows: Ints  # the sample's rows that entered
    cell: Ints  # their cells
    outcome: Floats  # their outcomes, adjusted for the covariates
    relative_weight: Floats  # their weights over their propensities, scaled to their cell's summed weight
    # Per level against the others, where the cells' working model does not give the degrees of freedom.
    df: Floats | None = None


# Takes a metric's outcomes (NaN where not measured) and the codes of the levels to compare. It may drop
# levels that lack overlap, and returns None if nothing is left. Several threads call it at once.
FitMetric = Callable[[Floats, Ints], Fit | None]


@dataclass(frozen=True)
class Estimator:
    """A way to estimate each level's mean outcome, had it served every row."""

    description: str
    # Called once for each sample, so that its metrics can share work.
    for_sample: Callable[[Sample, Question], FitMetric]
    # Whether it learns the covariates' effect from the data. Studies then give it all their features, its
    # permutation test flips signs, and without covariates the stratified estimator takes its place.
    flexible: bool = False
