"""Running independent work on threads. NumPy, SciPy, Polars and the compiled loops release the lock."""

import os
import threading
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import TypeVar

import joblib
from scipy import linalg  # noqa: F401  It has a BLAS of its own, which the controller must find.
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_AT_ONCE = 4
_worker = threading.local()
_LIBRARIES = ThreadpoolController()


def thread_count() -> int:
    """The cores that this process may use, or NUMBA_NUM_THREADS. In `side_by_side`, one call's share."""
    return int(getattr(_worker, "cores", 0) or os.environ.get("NUMBA_NUM_THREADS") or _cores())


def side_by_side(function: Callable[[Item], Result], items: Collection[Item], most: int) -> list[Result]:
    """The results, in order. `most` is how many calls the memory allows at once."""
    with serial_blas():
        if (threads := min(thread_count(), _MOST_AT_ONCE, len(items), most)) < 2:
            return [function(item) for item in items]
        share = _worker, "cores", thread_count() // threads
        with ThreadPoolExecutor(threads, initializer=setattr, initargs=share) as pool:
            return list(pool.map(function, items))


def serial_blas() -> AbstractContextManager[object]:
    """Threaded BLAS adds in an order that depends on the thread count. The limit is the whole process's."""
    limit: AbstractContextManager[object] = _LIBRARIES.limit(limits=1, user_api="blas")
    return limit


@cache
def _cores() -> int:
    return int(joblib.cpu_count())
