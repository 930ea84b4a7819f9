"""List prices from the data bundled in genai-prices, as a table that dbt joins to each call."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from itertools import pairwise, product

import duckdb
import msgspec
from genai_prices.data_snapshot import get_snapshot
from genai_prices.types import ModelInfo, ModelPrice, StartDateConstraint, TieredPrices, TimeOfDateConstraint

# A model's rows do not overlap. Prices are in US dollars per million tokens.
_COLUMNS = {
    "model": "varchar",
    "service_tier": "varchar",
    "from_day": "date",
    "until_day": "date",
    "from_minute": "bigint",
    "until_minute": "bigint",
    "above_tokens": "bigint",
    "up_to_tokens": "bigint",
    "input_price": "double",
    "output_price": "double",
    "cache_read_price": "double",
    "cache_write_price": "double",
    "cache_write_1h_price": "double",
}

_KEYS = ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok", "cache_write_1h_mtok")
_SERVICE_TIERS = {
    "standard": {},
    "fast": {"speed": "fast", "service_tier": "fast"},
    "ultrafast": {"service_tier": "ultrafast"},
    "priority": {"service_tier": "priority"},
    "flex": {"service_tier": "flex"},
    "batch": {"processing": "batch"},
}
# From this day the library gives the price of another model, to which Google's own API sends the requests
# and which it then names in the response. Vertex AI still serves this one, at its own price.
_REROUTED = {"gemini-2.5-pro": date(2026, 12, 1)}
_MINUTES = 24 * 60
_ANY_SIZE = 2**62


@dataclass(frozen=True)
class ModelName:
    model: str
    undated: str
    # It is of a family that netlift knows, and so is not a team's own model with a common word for a name.
    is_known_family: bool


def list_prices(database: duckdb.DuckDBPyConnection, names: Iterable[ModelName]) -> duckdb.DuckDBPyRelation:
    """The rows of each model that the library knows. It never goes online."""
    rows = [(name.model, *row) for name in names if (found := _find(name)) for row in _rows(found)]
    # As JSON, since a data frame would have dbt's process import Polars and pandas, which takes a second.
    records = [dict(zip(_COLUMNS, row, strict=True)) for row in rows]
    texts = [msgspec.json.encode(each).decode() for each in (records, [_COLUMNS])]
    return database.sql("select unnest(from_json(?, ?), recursive := true)", params=texts)


def _find(name: ModelName) -> ModelInfo | None:
    """The maker's own price, or else what OpenRouter asks."""
    snapshot, spellings = get_snapshot(), (name.model.lower(), name.undated)
    for provider, spelling in product(
        ("zai", None) if name.undated.startswith("glm") else (None,), spellings
    ):
        try:
            return snapshot.find_provider_model(spelling, None, provider, None)[1]
        except LookupError:
            continue
    resold = snapshot.find_provider(None, "openrouter", None).models if name.is_known_family else []
    return next((each for spelling in spellings for each in resold if each.id.endswith(f"/{spelling}")), None)


def _rows(model: ModelInfo) -> Iterator[tuple[object, ...]]:
    """Asks the library for the prices once in each stretch of days, hours and prompt sizes."""
    conditional = [] if isinstance(model.prices, ModelPrice) else model.prices
    constraints = [each.constraint for each in conditional] + [
        each.constraint for each in model.price_variants or ()
    ]
    starts = {each.start_date for each in constraints if isinstance(each, StartDateConstraint)}
    days = [date.min, *sorted(day for day in starts if day < _REROUTED.get(model.id, date.max)), date.max]
    minutes = {
        edge.hour * 60 + edge.minute
        for each in constraints
        if isinstance(each, TimeOfDateConstraint)
        for edge in (each.start_time, each.end_time)
    }
    stretches = product(_SERVICE_TIERS.items(), pairwise(days), pairwise(sorted({0, *minutes, _MINUTES})))
    for (tier, context), span, hours in stretches:
        listed = model.get_prices(datetime.combine(span[0], time(*divmod(hours[0], 60))), context)
        prices = [getattr(listed, key) for key in _KEYS]
        sizes = {step.start for each in prices if isinstance(each, TieredPrices) for step in each.tiers}
        for size in pairwise([-1, *sorted(sizes), _ANY_SIZE]):
            yield (tier, *span, *hours, *size, *(_above(each, size[0]) for each in prices))


def _above(price: TieredPrices | Decimal | None, tokens: int) -> float | None:
    if isinstance(price, TieredPrices):
        price = next((step.price for step in reversed(price.tiers) if step.start <= tokens), price.base)
    return None if price is None else float(price)
