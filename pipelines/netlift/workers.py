"""Worker processes that end when the process that started them does, even if it is killed."""

import os
import threading
import time
from typing import Any

import joblib

_POLL_SECONDS = 0.2


def parallel(count: int) -> Any:
    """A `joblib.Parallel` that yields results as they come. With one worker, it starts no process."""
    return joblib.Parallel(
        count, return_as="generator_unordered", initializer=_follow, initargs=(os.getpid(),)
    )


def _follow(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_POLL_SECONDS)
        # joblib's resource trackers end by themselves, once the last worker has.
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
