"""Settings for the estimates."""

from typing import Annotated, Literal

from msgspec import Meta, field
from msgspec.structs import force_setattr

from netlift.config.section import Section

Category = Literal["coding", "work", "chat"]
Weight = Annotated[float, Meta(ge=0, le=1e6)]
_DEFAULT_METHOD = "stratified"


class Weights(Section, frozen=True, kw_only=True):
    """What is named here replaces the seeds' weight, or the learned one."""

    overall: dict[Category, dict[str, Weight]] = field(default_factory=dict)
    net_effect: dict[Category, dict[str, Weight]] = field(default_factory=dict)
    # A metric that records the outcome, such as task_success.
    learn_from: str | None = None


class Estimation(Section, frozen=True, kw_only=True):
    baseline: Annotated[str, Meta(min_length=1)] | Annotated[tuple[str, ...], Meta(min_length=1)] = "uniform"
    # A key of netlift.inference.estimators.ESTIMATORS.
    method: str = _DEFAULT_METHOD
    permutations: Annotated[int, Meta(ge=0)] = 10_000
    # In a larger comparison, only overall and the metrics behind it are permuted.
    permute_all_up_to: Annotated[int, Meta(ge=0)] = 20_000
    alpha: Annotated[float, Meta(gt=0, lt=1)] = 0.05
    seed: Annotated[int, Meta(ge=0)] = 0
    # No user weighs more than this many average users. None lifts the cap.
    user_cap: Annotated[float, Meta(gt=1, le=1e9)] | None = 5
    half_life_days: Annotated[float, Meta(ge=1)] | None = None
    cuped: bool = True
    # The components to compare and adjust for, beside the model. None takes all that the logs name.
    components: tuple[str, ...] | None = None
    # The most sessions that method_comparison is given. 0 leaves the table empty.
    method_comparison_sessions: Annotated[int, Meta(ge=0)] = 5_000
    weights: Weights = field(default_factory=Weights)

    def __post_init__(self) -> None:
        if self.method != _DEFAULT_METHOD:
            # The estimators take a second to load, which most commands should not pay.
            from netlift.inference.estimators import ESTIMATORS

            method = self.method.strip().lower()
            if method not in ESTIMATORS:
                raise ValueError(f"unknown method '{self.method}'. Use one of: {', '.join(ESTIMATORS)}")
            force_setattr(self, "method", method)
