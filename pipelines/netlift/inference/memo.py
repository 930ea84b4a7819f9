"""Work that several metrics share, done once."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from threading import Lock
from typing import Any, TypeVar

import numpy as np

Result = TypeVar("Result")

# Of each function. Results hold arrays of rows, and metrics that share one are fitted in turn.
_KEPT = 2


@dataclass
class _Entry:
    lock: Lock = field(default_factory=Lock)
    is_done: bool = False
    result: Any = None


class Memo:
    """Remembers each function's latest results. A thread waits for one that another is computing."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._entries: dict[Hashable, dict[Hashable, _Entry]] = defaultdict(dict)

    def call(self, function: Callable[..., Result], fixed: object, *arguments: object) -> Result:
        """`function(fixed, *arguments)`. `fixed` must be the same in every call."""
        key = tuple(each.tobytes() if isinstance(each, np.ndarray) else each for each in arguments)
        with self._lock:
            entries = self._entries[function]
            entry = entries[key] = entries.pop(key, _Entry())
            if len(entries) > _KEPT:
                del entries[next(iter(entries))]
        with entry.lock:
            if not entry.is_done:
                entry.result, entry.is_done = function(fixed, *arguments), True
        result: Result = entry.result
        return result
