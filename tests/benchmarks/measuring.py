"""What the benchmarks compare with, and how they measure a run."""

import json
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import duckdb
import psutil


@dataclass(frozen=True)
class Measured:
    seconds: float
    cpu_seconds: float
    # The peak of all its processes together.
    gigabytes: float


def bare_loop(files: list[Path]) -> float:
    """The seconds of the faster of two json.loads loops, since the first may wait for the disk."""

    def once() -> float:
        started = time.perf_counter()
        for path in files:
            with path.open("rb") as lines:
                for line in lines:
                    try:
                        json.loads(line)
                    except ValueError:
                        continue
        return time.perf_counter() - started

    seconds = min(once(), once())
    megabytes = sum(path.stat().st_size for path in files) / 1e6
    print(f"json.loads over {megabytes:,.0f} MB in {len(files):,} files: {seconds:.1f} s", flush=True)
    return seconds


def watch(*arguments: object) -> Measured:
    """Runs Python."""
    started, peak, cpu = time.perf_counter(), 0, {}
    child = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    parent, family = psutil.Process(child.pid), []
    for tick in count():
        if child.poll() is not None:
            break
        memory = 0
        with suppress(psutil.NoSuchProcess):
            if tick % 10 == 0:
                family = [parent, *parent.children(recursive=True)]
        for process in family:
            with suppress(psutil.NoSuchProcess):
                memory += process.memory_info().rss
                cpu[process.pid] = sum(process.cpu_times()[:2])
        peak = max(peak, memory)
        time.sleep(0.05)
    if child.returncode:
        sys.exit("The run failed.")
    return Measured(time.perf_counter() - started, sum(cpu.values()), peak / 1e9)


def run_netlift(name: str, paths: list[Path], home: Path) -> Measured:
    """Times `netlift run`, and prints the time of each step."""
    measured = watch("-m", "netlift", "run", *paths, "--home", home)
    with duckdb.connect(home / "warehouse.duckdb", read_only=True) as warehouse:
        ((sessions, calls, recorded),) = warehouse.execute("""
            select (select count(*) from sessions), (select count(*) from tool_calls),
                arg_max(seconds, started_at)
            from runs
        """).fetchall()
    steps = json.loads(recorded)
    # A run's record is part of what it publishes.
    steps["start-up, publish and export"] = measured.seconds - sum(steps.values())
    files = {"lake": "lake/**/*.parquet", "build": "build/*.duckdb", "warehouse": "*.duckdb"}
    sizes = {part: sum(path.stat().st_size for path in home.glob(glob)) / 1e6 for part, glob in files.items()}
    print(f"{name}: {sessions:,} sessions, {calls:,} calls")
    print(f"  {measured.seconds:.1f} s, {measured.cpu_seconds:.0f} s of CPU, {measured.gigabytes:.2f} GB")
    print("  " + ", ".join(f"{step} {seconds:.1f}" for step, seconds in steps.items()))
    print("  " + ", ".join(f"{part} {size:,.0f} MB" for part, size in sizes.items()), flush=True)
    return measured


class Targets:
    def __init__(self) -> None:
        self.missed = 0

    def at_most(self, target: float, value: float, unit: str) -> None:
        self.missed += value > target
        print(f"  {value:.2f} {unit}; target {target:g}{', MISSED' if value > target else ''}", flush=True)

    def finish(self) -> None:
        if self.missed:
            sys.exit(f"Targets missed: {self.missed}.")
