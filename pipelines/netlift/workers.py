"""Worker processes that end with their work, or with the process that started them, even if it is killed."""

import gc
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import joblib
from joblib.externals.loky import get_reusable_executor

_POLL_SECONDS = 0.2
# New objects between two searches for cycles. At Python's 700, the searches take a tenth of a worker's time.
_OBJECTS_PER_COLLECTION = 100_000


def parallel(count: int) -> Callable[[Iterable[Any]], Iterator[Any]]:
    """Runs `joblib.delayed` tasks, and yields results as they come. With one worker, it starts no process."""

    def run(tasks: Iterable[Any]) -> Iterator[Any]:
        threads = max(1, joblib.cpu_count() // count)
        yield from joblib.Parallel(
            count, return_as="generator_unordered", initializer=_prepare, initargs=(os.getpid(), threads)
        )(tasks)
        if joblib.effective_n_jobs(count) > 1:
            # They would keep their memory for five minutes, in case more work came.
            get_reusable_executor(reuse=True).shutdown()

    return run


def _prepare(parent: int, threads: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_POLL_SECONDS)
        # joblib's resource trackers end by themselves, once the last worker has.
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    os.environ.setdefault("POLARS_MAX_THREADS", str(threads))
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
