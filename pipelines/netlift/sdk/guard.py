"""Makes the Recorder thread-safe, and keeps its exceptions from reaching the application."""

import functools
import os
import threading
from collections.abc import Callable
from typing import Any, ParamSpec

_Arguments = ParamSpec("_Arguments")
_lock = threading.RLock()
_reported: set[tuple[str, type]] = set()


def guarded(method: Callable[_Arguments, Any]) -> Callable[_Arguments, None]:
    """Runs one call at a time. An exception is logged, once for each type, and never raised."""

    @functools.wraps(method)
    def call(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> None:
        with _lock:
            try:
                method(*args, **kwargs)
            except Exception as error:
                _report(method.__name__.lstrip("_"), error)

    return call


def _report(name: str, error: Exception) -> None:
    import logging

    if (name, type(error)) not in _reported:
        _reported.add((name, type(error)))
        logging.getLogger("netlift").warning("The Recorder failed in %s: %r", name, error)


def _renew_lock() -> None:
    """The thread that held the lock does not exist in a forked child."""
    global _lock
    _lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lock)
