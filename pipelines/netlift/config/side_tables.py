"""Settings for tables that are joined to the logs."""

from typing import Annotated, Literal

from msgspec import Meta

from netlift.config.section import Section


class Columns(Section, frozen=True, kw_only=True):
    """The table's own headings, where they are not the usual ones."""

    session_id: str | None = None
    user_id: str | None = None
    experiment: str | None = None
    component: str | None = None
    arm: str | None = None
    unit: str | None = None
    split: str | None = None
    propensity: str | None = None
    assigned_at: str | None = None
    success: str | None = None


class SideTable(Section, frozen=True, kw_only=True):
    """CSV, Excel or Parquet files with one row for a session or a user."""

    path: str
    # Without it, an `arm` column means assignments, and a `success` column outcomes.
    kind: Literal["assignments", "outcomes", "features", "metrics"] | None = None
    namespace: str | None = None
    columns: Columns = Columns()
    # Defaults for assignment rows that lack these columns.
    experiment: str | None = None
    component: str = "model"
    split: dict[str, Annotated[float, Meta(ge=0)]] = {}  # noqa: RUF012
