"""Formats that other packages add through the entry point group `netlift.readers`."""

from collections.abc import Iterator, Set
from functools import cache
from importlib.metadata import EntryPoint, entry_points

from netlift.errors import NetliftError
from netlift.readers.decoding.log import Format, Log
from netlift.records import Session

GROUP = "netlift.readers"


def versions() -> list[str]:
    """Each plugin's name and package version, without importing it."""
    return sorted(f"{each.name}={each.dist and each.dist.version}" for each in entry_points(group=GROUP))


@cache
def installed() -> tuple[Format, ...]:
    """In the order of their names, so that the same one always claims a file."""
    return tuple(_load(entry) for entry in sorted(entry_points(group=GROUP), key=lambda entry: entry.name))


def _load(entry: EntryPoint) -> Format:
    def broken(problem: str) -> NetliftError:
        package = entry.dist.name if entry.dist else entry.module
        return NetliftError(f"the reader '{entry.name}' {problem}. Mend or uninstall the package {package}.")

    try:
        plugin = entry.load()
    except Exception as error:
        raise broken(f"cannot be loaded: {type(error).__name__}: {' '.join(str(error).split())}") from error
    if not isinstance(plugin, Format):
        raise broken("is not a netlift.readers.Format")

    # Below, only the type of an error is reported, since its message may quote the log.
    def claims(keys: Set[str]) -> bool:
        try:
            return plugin.claims(keys)
        except Exception as error:
            raise broken(f"raised {type(error).__name__} when asked to claim a file") from None

    def read(log: Log) -> Iterator[Session]:
        try:
            for session in plugin.read(log):
                if not isinstance(session, Session):
                    raise TypeError
                yield session
        except Exception as error:
            if log.stream_failed:
                raise
            log.reject(None, str(broken(f"raised {type(error).__name__}, and left the rest of the file")))

    return Format(plugin.name, claims, read)
