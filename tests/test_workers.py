"""Worker processes give their memory back as soon as their work is done."""

import os

import joblib
import psutil

from netlift.workers import parallel


def test_workers_end_with_their_work_and_others_can_follow():
    for _ in range(2):
        workers = set(parallel(2)(joblib.delayed(os.getpid)() for _ in range(4)))
        assert workers
        assert not any(map(psutil.pid_exists, workers))
