"""Validating a frame's columns, and converting each to the type that its role needs."""

import numpy as np
import polars as pl

from netlift.errors import UsageError
from netlift.inference.arrays import Floats, Ints
from netlift.inference.question import Question

# A text covariate becomes one column per value.
MOST_VALUES = 300


def check_columns(frame: pl.DataFrame, q: Question) -> None:
    if not isinstance(frame, pl.DataFrame):
        raise UsageError(
            "frame must be a Polars DataFrame. Convert it with polars.DataFrame(), or collect it."
        )
    for name in q.columns:
        if name not in frame.columns:
            raise UsageError(f"the frame has no column '{name}'. It has: {', '.join(frame.columns)}.")
        if frame[name].dtype.is_nested() or frame[name].dtype == pl.Object:
            raise UsageError(f"column '{name}' holds {frame[name].dtype}. It must hold single values.")


def as_text(column: pl.Series) -> pl.Series:
    """Labels of any type. NaN is how NumPy and pandas spell a missing one."""
    if column.dtype.is_float():
        column = column.fill_nan(None)
    elif column.dtype == pl.Binary:
        return column.bin.encode("hex")
    elif column.dtype == pl.Duration:
        column = column.to_physical()
    return column.cast(pl.String)


def as_ranks(frame: pl.DataFrame, name: str | None) -> pl.Series:
    """Numbers a column's values from 1, the same whether they are held as numbers, text or categories."""
    if name is None:
        return pl.repeat(None, len(frame), dtype=pl.Int64, eager=True)
    column = frame[name]
    if not column.dtype.is_integer():
        return pl.Series(dense_ranks(as_text(column))).replace(0, None)
    values = column.unique().drop_nulls()
    return column.replace_strict(values, as_text(values).rank("dense"), default=None, return_dtype=pl.Int64)


def dense_ranks(column: pl.Series) -> Ints:
    """Numbers the values from 1 in sorted order, and NULL as 0."""
    if column.dtype == pl.String:
        # Only the distinct values are sorted.
        codes = column.cast(pl.Enum(column.unique().drop_nulls().sort())).to_physical().cast(pl.Int64) + 1
    else:
        codes = column.rank("dense").cast(pl.Int64)
    return codes.fill_null(0).to_numpy()


def as_codes(column: pl.Series) -> Ints:
    """Numbers from 0 by first appearance, so that no pseudonym's value matters. NULLs stand alone."""
    frame = column.to_frame("key").with_row_index("row")
    first = pl.when(pl.col("key").is_null()).then("row").otherwise(pl.col("row").min().over("key"))
    return frame.select(first.rank("dense") - 1).to_series().to_numpy().astype(np.int64)


def as_numbers(frame: pl.DataFrame, name: str) -> pl.Series:
    column = frame[name]
    if not (column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Null)):
        raise UsageError(f"column '{name}' holds {column.dtype}. It must hold numbers or booleans.")
    column = column.cast(pl.Float64)
    values = column.to_numpy()
    if np.count_nonzero(np.isfinite(values)) == column.count():
        return column
    if np.isinf(values).any():
        raise UsageError(f"column '{name}' holds an infinite value. Mend it, or make it NULL.")
    return column.fill_nan(None)


def as_covariate(frame: pl.DataFrame, name: str) -> pl.Series:
    """Floats for a quantity or a time, and ranks for labels."""
    column = frame[name]
    if column.dtype.is_temporal():
        return column.to_physical().cast(pl.Float64)
    if column.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return as_numbers(frame, name)
    if (values := column.n_unique()) > MOST_VALUES:
        raise UsageError(
            f"covariate '{name}' has {values} different labels. Make it a stratum, or group them into "
            f"at most {MOST_VALUES}."
        )
    return as_ranks(frame, name)


def covariate_matrix(covariates: list[pl.Series], rows: int) -> Floats:
    """One indicator per label. A missing number becomes the median, with an indicator that it was missing."""
    columns = [np.empty((rows, 0))]
    for column in covariates:
        if column.dtype.is_integer():
            codes = column.fill_null(0).to_numpy()
            values = np.unique(codes)
            columns.append(codes[:, None] == (values[1:] if len(values) == 2 else values))
        elif column.null_count() < rows:
            columns.append(column.fill_null(column.median()).to_numpy())
            if column.has_nulls():
                columns.append(column.is_null().to_numpy())
    return np.column_stack(columns)


def read_weights(frame: pl.DataFrame, question: Question) -> tuple[pl.Series, pl.Series]:
    """Each row's weight and propensity."""
    ones = pl.ones(len(frame), eager=True)
    weight = as_numbers(frame, question.weight) if question.weight else ones
    if weight.has_nulls() or (weight < 0).any():
        raise UsageError(f"weight '{question.weight}' must be 0 or more in every row.")
    propensity = as_numbers(frame, question.propensity) if question.propensity else ones
    if propensity.has_nulls() or not propensity.is_between(0, 1, closed="right").all():
        raise UsageError(f"propensity '{question.propensity}' must be above 0 and at most 1 in every row.")
    return weight, propensity
