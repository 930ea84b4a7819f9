"""Loading a package's SQL files."""

from functools import cache
from importlib import resources


@cache
def load_sql(package: str, name: str) -> str:
    """The text of `sql/NAME.sql` in a package, which is usually the caller's `__package__`."""
    return (resources.files(package) / "sql" / f"{name}.sql").read_text(encoding="utf-8")
