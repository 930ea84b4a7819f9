"""Loading a package's SQL files."""

from functools import cache
from importlib import resources

from jinja2 import StrictUndefined, Template


def load_sql(package: str, name: str, /, **values: object) -> str:
    """The text of `sql/NAME.sql` in a package, which is usually the caller's `__package__`.

    With `values`, the file is a Jinja template. They are pasted in unquoted, so use them for identifiers
    and column lists only, and pass data as named parameters: `$day`. SQLFluff cannot read `?`.
    """
    text = _read(package, name)
    return _template(text).render(values) if values else text


@cache
def _read(package: str, name: str) -> str:
    return (resources.files(package) / "sql" / f"{name}.sql").read_text(encoding="utf-8")


@cache
def _template(text: str) -> Template:
    template: Template = Template(text, undefined=StrictUndefined, keep_trailing_newline=True)
    return template
