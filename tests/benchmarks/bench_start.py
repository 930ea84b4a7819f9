"""100 simulated sessions in a new workspace, against importing dbt and Great Expectations."""

import tempfile
from dataclasses import replace
from pathlib import Path

from netlift.simulation import BENCHMARK, write_logs
from tests.benchmarks.measuring import Targets, run_netlift, watch


def main() -> None:
    targets = Targets()
    with tempfile.TemporaryDirectory() as scratch:
        logs = write_logs(replace(BENCHMARK, sessions=100, users=20), Path(scratch, "logs"))
        run_netlift("Warming up: an installation's first run fills its caches", logs, Path(scratch, "first"))
        imports = min(watch("-c", "import dbt.cli.main, great_expectations").seconds for _ in range(2))
        print(f"Importing dbt and Great Expectations: {imports:.1f} s")
        run = run_netlift("A new workspace", logs, Path(scratch, "home"))
        targets.at_most(2, run.seconds / imports, "times the imports")
    targets.finish()


if __name__ == "__main__":
    main()
