"""Faults that a user can mend. The CLI prints them as one line and exits with their code."""


class NetliftError(Exception):
    """Something stopped the work. The message says what, and the next step."""

    exit_code = 1


class UsageError(NetliftError, ValueError):
    """An argument or a setting is wrong."""

    exit_code = 2


class GateError(NetliftError):
    """A quality gate failed, so nothing is published."""

    exit_code = 3


class FullDiskError(NetliftError):
    """A file could not be written for lack of room."""


class EmptyWindowError(UsageError):
    """There are sessions, but none on the dates that were asked for."""


class DamageError(NetliftError):
    """A stored file is missing, or is not as it was written."""
