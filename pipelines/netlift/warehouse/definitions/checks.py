"""The mistakes in a workspace's own definitions that show without any session."""

import csv
import io
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath

from netlift.config import Config
from netlift.errors import UsageError
from netlift.parsing.fields import normalize
from netlift.warehouse import dbt
from netlift.warehouse.catalog import published_tables
from netlift.warehouse.definitions import models
from netlift.warehouse.definitions.scopes import check_scopes
from netlift.warehouse.scopes import SCOPES
from netlift.workspace import Workspace

# These stand where a metric's name does, in result tables.
_RESERVED_METRICS = ("overall", "unknown_calls")
_WORKING_TABLES = ("recorded_metrics", "given_rows", "given_values")


def check_definitions(workspace: Workspace, config: Config) -> None:
    files = models.read_model_files(workspace)
    if not (files or config.metrics or config.signals or config.scopes):
        return
    project = dbt.project_files(workspace)
    shipped = {PurePosixPath(file).stem for file in project if file.startswith("models/")}
    models.check_model_names(workspace, files, {*published_tables(), *shipped, *_WORKING_TABLES})
    metrics = [*_keys(project["seeds/metrics.csv"]), *_RESERVED_METRICS]
    with in_settings(workspace):
        _refuse_clashes("metrics", config.metrics, metrics, "metric")
        _refuse_clashes("metrics", config.metrics, _keys(project["seeds/signal_types.csv"]), "signal")
        _refuse_clashes("signals", config.signals, _keys(project["seeds/signal_types.csv"]), "signal")
        _refuse_clashes("signals", config.signals, metrics, "metric")
        _refuse_clashes("scopes", config.scopes, [scope.name for scope in SCOPES], "scope")
        check_scopes(config.scopes)


@contextmanager
def in_settings(workspace: Workspace) -> Iterator[None]:
    """Names the file in which a mistake was made."""
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{workspace.settings}: {error}") from None


def _keys(seed: bytes) -> list[str]:
    return [row[0] for row in csv.reader(io.StringIO(seed.decode()))][1:]


def _refuse_clashes(section: str, names: Collection[str], built_in: Collection[str], kind: str) -> None:
    taken = {normalize(name): name for name in built_in}
    for name in names:
        if clash := taken.get(normalize(name)):
            raise UsageError(
                f"{section}.{name}: netlift has a built-in {kind} named {clash}. Choose another name."
            )
