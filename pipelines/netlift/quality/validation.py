"""Runs Great Expectations on a frame, and describes failures by counts and ids, never by other values."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import great_expectations as gx
import pandas as pd
from great_expectations.data_context.types.base import (
    DataContextConfig,
    InMemoryStoreBackendDefaults,
    ProgressBarsConfig,
)
from great_expectations.exceptions import GreatExpectationsError
from great_expectations.expectations.expectation_configuration import ExpectationConfiguration

from netlift.quality.suites import Expectation, SuiteError

# In an aggregated frame, how many of the table's rows each row stands for.
ROW_COUNT = "row_count"
# The columns that say which rows failed, and what to call them. Each may hold a list.
_CULPRITS = {"session_id": "sessions", "file": "files", "level": "levels", "metric": "metrics"}
_NAMED = 5


def validate(frame: pd.DataFrame, expectations: Sequence[Expectation]) -> list[tuple[bool, str, str]]:
    """For each expectation in order: whether it held, and if not, how widely it failed, and where."""
    batch = batches().get_batch({"dataframe": frame})
    suite = gx.ExpectationSuite(
        "suite", [_build(each, position) for position, each in enumerate(expectations)]
    )
    unordered = batch.validate(suite, result_format="COMPLETE").results
    by_position = {result.expectation_config.meta["position"]: result for result in unordered}
    results = [by_position[position] for position in range(len(expectations))]
    return [
        (True, "", "") if result.success else (False, _detail(result, frame), _culprits(result, frame))
        for result in results
    ]


@cache
def batches() -> Any:
    """In memory, so that results, which quote the data, are never stored or rendered."""
    context = gx.get_context(
        mode="ephemeral",
        project_config=DataContextConfig(
            store_backend_defaults=InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
            progress_bars=ProgressBarsConfig(globally=False),
            analytics_enabled=False,
        ),
    )
    asset = context.data_sources.add_pandas("netlift").add_dataframe_asset("query")
    return asset.add_batch_definition_whole_dataframe("whole")


def _build(expectation: Expectation, position: int) -> Any:
    try:
        built = ExpectationConfiguration(expectation.type, expectation.kwargs, meta={"position": position})
        return built.to_domain_obj()
    except (GreatExpectationsError, TypeError, ValueError) as error:
        raise SuiteError(f"'{expectation.name}' is not valid: {' '.join(str(error).split())}") from error


def _detail(result: Any, frame: pd.DataFrame) -> str:
    config = result.expectation_config
    named = [config.kwargs.get(key) for key in ("column", "column_A", "column_B")]
    for column in [*named, *config.kwargs.get("column_list", ())]:
        if column is not None and column not in frame:
            return f"the query returns no column '{column}'"
    if result.exception_info.get("raised_exception", True):
        return f"{config.type} cannot be applied to this column's type"
    if len(frame) == 1 and not {ROW_COUNT, *_CULPRITS} & set(frame) and "column" in config.kwargs:
        # A row of totals, where "1 of 1 rows" would mislead.
        return f"see {config.kwargs['column']} in the suite's query"
    if (unexpected := result.result.get("unexpected_index_list")) is not None:
        counted = ROW_COUNT in frame and pd.api.types.is_numeric_dtype(frame[ROW_COUNT])
        rows = frame[ROW_COUNT] if counted else pd.Series(1, index=frame.index)
        failed, total = rows.loc[unexpected].sum(), rows.sum()
        return f"not so in {failed:,.0f}{f' of {total:,.0f}' if failed < total else ''} rows"
    if config.type.startswith("expect_table_row_count"):
        return f"the query returns {len(frame):,} rows"
    return f"{config.type} does not hold"


def _culprits(result: Any, frame: pd.DataFrame) -> str:
    failed, named = frame.loc[result.result.get("unexpected_index_list") or []], []
    for column, plural in _CULPRITS.items():
        if column in failed and (ids := sorted(set(map(str, failed[column].explode().dropna())))):
            named.append(f"{plural} {', '.join(ids[:_NAMED])}")
    return " and ".join(named)
