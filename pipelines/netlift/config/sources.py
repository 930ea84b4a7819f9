"""Settings for reading logs."""

from typing import Annotated, Literal

from msgspec import Meta

from netlift.config.section import Section

FieldPath = Annotated[str, Meta(min_length=1)] | None


class Fields(Section, frozen=True, kw_only=True):
    """The user's own names for what netlift reads. A dotted path reaches into objects and lists."""

    session: FieldPath = None
    model: FieldPath = None
    user: FieldPath = None
    project: FieldPath = None
    task_id: FieldPath = None
    trial: FieldPath = None
    outcome: FieldPath = None
    time: FieldPath = None
    messages: FieldPath = None


class Source(Section, frozen=True, kw_only=True):
    """A place where logs are, and facts that the logs themselves lack."""

    # A file, a folder or a glob, on disk or at s3://.
    path: str
    name: str = "default"
    # Keeps this source's session and task ids apart from those of other sources.
    namespace: str | None = None
    # Constants that apply to every session of the source.
    model: str | None = None
    user: str | None = None
    project: str | None = None
    components: dict[str, str | int | float] = {}  # noqa: RUF012
    task_type: str | None = None
    fields: Fields = Fields()
    # Some logs record only successes. With `failure`, a session with no outcome counts as 0.
    missing_outcome: Literal["unknown", "failure"] = "unknown"
    # Who writes in the user's role. Only a human gives feedback.
    user_role: Literal["human", "simulated"] | None = None
