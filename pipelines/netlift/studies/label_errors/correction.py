"""What an allowance for the classifier's errors changes in a study."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import polars as pl


@dataclass(frozen=True)
class Correction:
    """`columns` replace the outcomes of their names. `variance` is `Question.added_variance`."""

    source: Literal["reviews", "length"] | None = None
    columns: tuple[pl.Series, ...] = ()
    variance: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
