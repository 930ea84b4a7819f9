"""The specification of a comparison: which columns play which role, and its options."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real

from netlift.errors import UsageError
from netlift.inference.drift import Timeline

OVERALL = "overall"
MIN_UNITS = 30
POOLED_BASELINES = ("uniform", "traffic", "others")


@dataclass(frozen=True, kw_only=True)
class Question:
    """The arguments of `estimate`, and the signed weights of the outcomes that make up `overall`."""

    outcomes: tuple[str, ...]
    treatment: str = "model"
    strata: tuple[str, ...] = ()
    # Columns that are held equal additively, with no cells of their own. The first may have any number of
    # values. Clusters are then kept however few, and each row is a unit unless `unit` says otherwise.
    fixed_effects: tuple[str, ...] = ()
    # Switches between levels, whose jumps get the error of drift. It needs a fixed effect of their periods.
    timeline: Timeline | None = None
    cluster: str | None = None
    propensity: str | None = None
    unit: str | None = None
    weight: str | None = None
    covariates: tuple[str, ...] = ()
    method: str = "stratified"
    baseline: str | tuple[str, ...] = "uniform"
    permutations: int = 10_000
    alpha: float = 0.05
    seed: int = 0
    # A level with fewer assigned units is not compared. A leaderboard asks for more than `estimate` does.
    min_units: int = MIN_UNITS
    overall: Mapping[str, float] = field(default_factory=dict)
    # The width of an outcome's range, where it is not 1. `overall` divides the outcome by it.
    spans: Mapping[str, float] = field(default_factory=dict)
    # By outcome and level: a variance of the level's mean that the rows do not show. It widens intervals.
    added_variance: Mapping[str, Mapping[str, float]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.outcomes or len(set(self.outcomes)) < len(self.outcomes):
            raise UsageError("outcomes must name at least one column, and each only once.")
        if not isinstance(self.alpha, Real) or not 0 < self.alpha < 1:
            raise UsageError(f"alpha must lie between 0 and 1, not {self.alpha!r}.")
        for name, least in (("permutations", 0), ("seed", 0), ("min_units", 2)):
            value = getattr(self, name)
            if not isinstance(value, Integral) or not least <= int(value) < 2**64:
                raise UsageError(f"{name} must be a whole number from {least} to 2**64 - 1, not {value!r}.")
        if self.treatment in self.outcomes:
            raise UsageError(f"'{self.treatment}' is the treatment, so it cannot be an outcome.")
        if unknown := set(self.overall) - set(self.outcomes):
            raise UsageError(f"overall has a weight for '{min(unknown)}'. Add it to the outcomes.")
        if not self.baseline:
            raise UsageError("baseline is empty. Use uniform, traffic, others, or the names of levels.")
        for name in (*self.strata, *self.covariates):
            if name == self.treatment or name in self.outcomes:
                raise UsageError(f"'{name}' is the treatment or an outcome, so it cannot be adjusted for.")

    @property
    def columns(self) -> tuple[str, ...]:
        """All that the comparison reads."""
        optional = [self.cluster, self.unit, self.propensity, self.weight]
        optional += [self.timeline.day, self.timeline.within] if self.timeline else []
        adjusted = *self.strata, *self.covariates, *self.fixed_effects
        return (self.treatment, *self.outcomes, *adjusted, *(name for name in optional if name is not None))

    @property
    def baseline_levels(self) -> tuple[str, ...]:
        """The levels that the baseline names, if it names any."""
        if isinstance(self.baseline, str):
            return () if self.baseline in POOLED_BASELINES else (self.baseline,)
        return self.baseline
