"""Field names, and the error for a field that cannot be read."""

import re
from functools import lru_cache


class FieldError(ValueError):
    """A field cannot be read. The message names the field, and never quotes its value."""

    def __init__(self, problem: str, field: str = "") -> None:
        super().__init__(f"{field} {problem}".lstrip())
        self.problem = problem
        self.field = field

    def within(self, parent: str) -> "FieldError":
        """The same error, with `parent` in front of the field's path."""
        dot = "." if self.field and not self.field.startswith("[") else ""
        return FieldError(self.problem, f"{parent}{dot}{self.field}")


@lru_cache(maxsize=4096)
def normalize(name: str) -> str:
    """One spelling for `session_id`, `sessionId`, `Session ID` and `SESSION-ID`."""
    return re.sub(r"[\s_-]+", "", name).lower()
