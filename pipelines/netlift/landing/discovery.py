"""Finding the files that a source names: a file, a folder, a glob or a repository's checkpoints."""

import os
import re
import stat
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from netlift.config.sources import Source
from netlift.config.storage import Storage
from netlift.lake import s3
from netlift.landing import entire
from netlift.landing.agent_folders import WRITE_AHEAD_LOG, is_agents_other_file, is_hidden, main_file
from netlift.landing.entire import Transcript
from netlift.landing.s3_objects import StoredObject, covers, fixed_part, list_objects

_WILDCARD = re.compile(r"[*?\[]")


@dataclass(frozen=True, slots=True)
class LogFile:
    path: Path | StoredObject | Transcript
    size: int
    modified_ns: int
    source: Source


@dataclass
class Search:
    """Finds each file once, however many sources or links lead to it. A relative path starts at `base`."""

    base: Path
    skip: Sequence[Path | StoredObject | Transcript] = ()
    storage: Storage = field(default_factory=Storage)
    files: dict[str, LogFile] = field(default_factory=dict)
    # Hidden files and folders that were skipped, with the files in agents' folders that are not logs.
    hidden: set[str] = field(default_factory=set)

    def add(self, source: Source) -> int:
        """Adds a source's files, and returns how many it has."""
        count = 0
        seen = {str(path) for path in self.skip}
        if s3.is_url(source.path):
            return self._add_objects(source, seen)
        if entire.is_source(source.path):
            return self._add_transcripts(source)
        below = tuple(f"{path}{os.sep}" for path in self.skip)
        for root in _roots(source.path, self.base):
            for path, status in self._walk(os.path.realpath(root), seen, below):
                count += 1
                size, modified_ns = (status.st_size, status.st_mtime_ns) if status else (0, 0)
                self.files.setdefault(path, LogFile(Path(path), size, modified_ns, source))
        return count - self._join_companions()

    def _add_transcripts(self, source: Source) -> int:
        transcripts = list(entire.list_transcripts(entire.repository_of(source.path, self.base)))
        for each in transcripts:
            self.files.setdefault(each.url, LogFile(each, each.size, each.version, source))
        return len(transcripts)

    def _add_objects(self, source: Source, skip: set[str]) -> int:
        count, root = 0, fixed_part(source.path)
        named = source.path.split("/")
        for stored, modified_ns in list_objects(source.path, self.storage.endpoint):
            if stored.url in skip or (self.storage.lake and covers(self.storage.lake, stored.url)):
                continue
            below = stored.url[len(root) :]
            if is_hidden(below.split("/"), named) or (below and is_agents_other_file(stored.url)):
                self.hidden.add(stored.url)
            else:
                count += 1
                self.files.setdefault(stored.url, LogFile(stored, stored.size, modified_ns, source))
        return count - self._join_companions()

    def _join_companions(self) -> int:
        """Leaves out the files that are read with another, which has changed whenever they have."""
        pairs = [(path, main) for path in self.files if (main := main_file(path)) in self.files]
        for path, main in pairs:
            companion, file = self.files.pop(path), self.files.get(main or "")
            # Readers of a database touch its shared memory too.
            if main and file and not path.endswith("-shm"):
                self.files[main] = replace(file, modified_ns=max(file.modified_ns, companion.modified_ns))
        return len(pairs)

    def _walk(
        self, root: str, seen: set[str], below: tuple[str, ...]
    ) -> Iterator[tuple[str, os.stat_result | None]]:
        """A path that cannot be accessed has no status. Reading it later reports the error."""
        # A database's latest rows may be only in its write-ahead log.
        stack = [*filter(os.path.isfile, [root + WRITE_AHEAD_LOG]), root]
        while stack:
            path = stack.pop()
            if path in seen or path.startswith(below):
                continue
            seen.add(path)
            try:
                status = os.stat(path)  # noqa: PTH116
                if stat.S_ISDIR(status.st_mode):
                    stack += self._children(path, root)
            except OSError:
                yield path, None
            else:
                if stat.S_ISREG(status.st_mode):
                    yield path, status

    def _children(self, folder: str, root: str) -> Iterator[str]:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name, reverse=True)
        for entry in entries:
            inside = entry.path.startswith(root + os.sep)
            parts = entry.path[len(root) + 1 :].split("/") if inside else [entry.name]
            is_folder = entry.is_dir(follow_symlinks=False)
            if is_hidden(parts, may_lead_on=is_folder) or (
                is_agents_other_file(entry.path) and not entry.is_dir()
            ):
                self.hidden.add(entry.path)
            elif not entry.is_symlink():
                yield entry.path
            # A link that leads above the source would bring in everything beside it.
            elif not Path(root).is_relative_to(target := os.path.realpath(entry.path)):
                yield target


def discover(
    source: Source, base: Path, skip: Sequence[Path] = (), storage: Storage | None = None
) -> list[LogFile]:
    search = Search(base, skip, storage or Storage())
    search.add(source)
    return list(search.files.values())


def absolute(path: Path | str) -> str:
    """A source's path as it was typed, made absolute."""
    if entire.is_source(str(path)):
        return entire.SCHEME + entire.repository_of(str(path), Path.cwd())
    return s3.absolute(path)


def exists(path: str) -> bool:
    return os.path.lexists(path.removeprefix(entire.SCHEME))


def with_settings(files: Sequence[LogFile], configured: Sequence[Source], base: Path) -> list[LogFile]:
    """Gives each file the first configured source that it lies in, if there is one."""
    owners: dict[Path, Source] = {}
    repositories: dict[str, list[Source]] = {}
    for source in configured:
        if entire.is_source(source.path):
            repositories.setdefault(entire.repository_of(source.path, base), []).append(source)
        elif not s3.is_url(source.path):
            for root in _roots(source.path, base):
                owners.setdefault(Path(os.path.realpath(root)), source)
    if not configured:
        return list(files)
    settled = []
    for file in files:
        if isinstance(file.path, StoredObject):
            around = [
                each for each in configured if s3.is_url(each.path) and covers(each.path, file.path.url)
            ]
        elif isinstance(file.path, Transcript):
            around = repositories.get(file.path.repository, [])
        else:
            around = [owners[place] for place in (file.path, *file.path.parents) if place in owners]
        source = min(around, key=configured.index, default=file.source)
        settled.append(LogFile(file.path, file.size, file.modified_ns, source))
    return settled


def _roots(pattern: str, base: Path) -> list[Path]:
    path = base / os.path.expanduser(pattern)  # noqa: PTH111
    if os.path.lexists(path):
        return [path]
    # The folders that exist are taken as they are spelled, brackets and all.
    start = next(parent for parent in path.parents if os.path.lexists(parent))
    rest = path.relative_to(start)
    if not _WILDCARD.search(str(rest)):
        return []
    parts = [part if part == "**" else re.sub(r"^\*\*+", "**/*", part) for part in rest.parts]
    glob = re.sub(r"(?<=[^/])\*\*+", "*", "/".join(parts))
    return sorted(
        found
        for found in start.glob(glob)
        if not is_hidden(found.relative_to(start).parts, rest.parts)
        and not (is_agents_other_file(str(found)) and found.is_file())
    )
