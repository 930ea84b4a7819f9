"""Loading netlift.yaml."""

from typing import Annotated, Literal

import msgspec
import yaml
from msgspec import Meta

from netlift.config.definitions import OwnMetric, OwnSignal, check_metric, check_names, check_signal
from netlift.config.document import read_document
from netlift.config.estimation import Estimation
from netlift.config.exclude import Exclude
from netlift.config.labeling import Labeling
from netlift.config.monitoring import Alerts, Experiment
from netlift.config.privacy import Privacy
from netlift.config.report import Report
from netlift.config.retention import Retention
from netlift.config.section import Section
from netlift.config.side_tables import SideTable
from netlift.config.sources import Source
from netlift.config.storage import Storage
from netlift.errors import UsageError
from netlift.workspace import Workspace


class Config(Section, frozen=True, kw_only=True):
    sources: tuple[Source, ...] = ()
    side_tables: tuple[SideTable, ...] = ()
    exclude: Exclude = Exclude()
    privacy: Privacy = Privacy()
    retention: Retention = Retention()
    window: Annotated[int, Meta(ge=1)] | Literal["all"] = 90
    # A session that was silent for less than this at the end of the date may still be running.
    idle_minutes: Annotated[int, Meta(ge=0)] = 60
    labeling: Labeling = Labeling()
    estimation: Estimation = Estimation()
    experiments: tuple[Experiment, ...] = ()
    alerts: Alerts = Alerts()
    storage: Storage = Storage()
    # Into how many tasks the nightly DAG splits a step. Without it, the amount of work decides.
    shards: Annotated[int, Meta(ge=1, le=1024)] | None = None
    report: Report = Report()
    metrics: dict[str, OwnMetric] = {}  # noqa: RUF012
    signals: dict[str, OwnSignal] = {}  # noqa: RUF012
    # Each is a SQL condition on `sessions`.
    scopes: dict[str, str] = {}  # noqa: RUF012

    def __post_init__(self) -> None:
        check_names({"metrics": self.metrics, "signals": self.signals})
        check_names({"scopes": self.scopes})
        has_side_table = any(table.kind == "metrics" for table in self.side_tables)
        for name, metric in self.metrics.items():
            check_metric(name, metric, has_side_table=has_side_table)
        for name, signal in self.signals.items():
            check_signal(name, signal, has_language_model=self.labeling.llm is not None)

    @property
    def recorded_metrics(self) -> tuple[str, ...]:
        """Those whose values come from side tables."""
        return tuple(sorted(name for name, metric in self.metrics.items() if metric.sql is None))


def load_config(workspace: Workspace) -> Config:
    """The workspace's settings, or the defaults if it has none."""
    if not workspace.settings.exists():
        return Config()
    try:
        return msgspec.convert(read_document(workspace.settings.read_bytes(), Config), Config, strict=False)
    except yaml.MarkedYAMLError as error:
        # PyYAML's own message quotes the line, which may hold a secret.
        mark = error.problem_mark or error.context_mark
        where = f"line {mark.line + 1}: " if mark else ""
        advice = "Check the indentation, and put text with \\, *, : or # in 'single quotes'."
        raise UsageError(f"{workspace.settings}: {where}{error.problem}. {advice}") from None
    except (yaml.YAMLError, msgspec.ValidationError, UsageError) as error:
        raise UsageError(f"{workspace.settings}: {' '.join(str(error).split())}") from error
