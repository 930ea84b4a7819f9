"""Selects the input files of a run or of `inspect`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath

from netlift.config import Config
from netlift.config.exclude import Exclude
from netlift.config.side_tables import SideTable
from netlift.config.sources import Source
from netlift.landing.discovery import LogFile, Search, with_settings
from netlift.landing.side_tables import find_side_files
from netlift.workspace import LAUNCHES, Workspace


@dataclass(frozen=True)
class Scope:
    files: list[LogFile]
    excluded: list[LogFile]
    side_tables: list[tuple[SideTable, list[LogFile]]]
    # The paths of the sources that have no files.
    empty: list[str]
    hidden: int


def find_scope(workspace: Workspace, config: Config, paths: Sequence[str]) -> Scope:
    """The files at the given absolute paths. Without paths, those of the sources, or else the inbox."""
    side_tables = find_side_files(_side_tables(config), workspace.root, config.storage)
    skip = [*workspace.own_files, *(file.path for _, files in side_tables for file in files)]
    search = Search(workspace.root, skip, config.storage)
    sources = [Source(path=path) for path in paths] or config.sources or [Source(path=str(workspace.inbox))]
    empty = [
        each.path for each in sources if not search.add(each) and each.name not in config.exclude.sources
    ]
    files = list(search.files.values())
    if paths:
        files = with_settings(files, config.sources, workspace.root)
    kept, excluded = [], []
    for file in files:
        if file.source.name in config.exclude.sources or excludes_file(config.exclude, str(file.path)):
            excluded.append(file)
        else:
            kept.append(file)
    return Scope(kept, excluded, side_tables, empty, len(search.hidden))


def _side_tables(config: Config) -> list[SideTable]:
    """The configured ones and the workspace's launches, in the namespace that all the sources share."""
    if any(table.path == LAUNCHES for table in config.side_tables):
        return list(config.side_tables)
    namespaces = {source.namespace for source in config.sources}
    namespace = namespaces.pop() if len(namespaces) == 1 else None
    return [*config.side_tables, SideTable(path=LAUNCHES, namespace=namespace)]


def excludes_file(exclude: Exclude, path: str) -> bool:
    """Whether a pattern matches the end of the path, or of a folder above it."""
    return any(
        place.match(str(Path(pattern).expanduser()))
        for pattern in exclude.files
        for place in (PurePath(path), *PurePath(path).parents)
    )
