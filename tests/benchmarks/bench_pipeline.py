"""A simulated week and its next night against a json.loads loop over the week, and ten times the week.

python -m tests.benchmarks.bench_pipeline [--times 1] [--logs FOLDER]
"""

import argparse
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

from netlift.simulation import BENCHMARK, write_logs
from tests.benchmarks.measuring import Targets, bare_loop, run_netlift


def simulate(folder: Path) -> tuple[list[Path], Path]:
    """The week's files and the next day's. A folder that has them is used as it is."""
    world = replace(BENCHMARK, days=BENCHMARK.days + 1, sessions=BENCHMARK.sessions * 8 // 7)
    files = sorted(folder.glob("*.jsonl"))
    *week, next_day = files if len(files) == world.days else write_logs(world, folder)
    return week, next_day


def multiply(week: list[Path], folder: Path, times: int) -> list[Path]:
    """Copies of the week with other sessions and users. Simulating each would take as long as the run."""
    folder.mkdir()
    for copy in range(times):
        for path in week:
            content = path.read_bytes()
            for field in (b'"session_id":"', b'"user_id":"'):
                content = content.replace(field, field + b"%d-" % copy)
            (folder / f"{copy}-{path.name}").write_bytes(content)
    return sorted(folder.iterdir())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--times", type=int, default=10, help="also run on this many times the week")
    parser.add_argument("--logs", type=Path, help="keep the simulated logs here, for the next time")
    options, targets = parser.parse_args(), Targets()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        week, next_day = simulate(options.logs or scratch / "logs")
        loop = bare_loop(week)
        full = run_netlift("The week", week, scratch / "home")
        targets.at_most(15, full.seconds / loop, "times the loop")
        targets.at_most(2, full.gigabytes, "GB")
        night = run_netlift("Its next night", [*week, next_day], scratch / "home")
        targets.at_most(6, night.seconds / loop, "times the loop")
        if options.times > 1:
            shutil.rmtree(scratch / "home")
            files = multiply(week, scratch / "many", options.times)
            large = run_netlift(f"{options.times} times the week", files, scratch / "large")
            targets.at_most(1.2 * options.times, large.seconds / full.seconds, "times the week's time")
            targets.at_most(6, large.gigabytes, "GB")
    targets.finish()


if __name__ == "__main__":
    main()
