"""Prints the error rates of the estimators in simulated worlds, and fails if one misses its target."""

import argparse
import time

from tests.calibration.error_rates import ALPHA, Result, evaluate, find_worlds, simulate

HEADER = (
    "| World | Runs | Coverage, % | Bias, in se | False wins, % | Power: test, interval, % "
    "| Simulation error: rates, bias | Targets |\n|---|--:|--:|--:|--:|--:|--:|---|"
)


def line(result: Result) -> str:
    runs = result.replications
    verdict = "MISSED: " + "; ".join(result.misses) if result.misses else "met"
    cells = [
        result.name,
        f"{runs:,}",
        "–".join(f"{100 * share:.1f}" for share in result.coverage),
        f"{result.bias:.2f}",
        "" if result.false_wins is None else f"{100 * result.false_wins:.1f}",
        ", ".join(f"{100 * share:.1f}" for share in result.power or ()),
        f"{100 * (ALPHA * (1 - ALPHA) / runs) ** 0.5:.1f}, {runs**-0.5:.2f}",
        verdict + (f" ({result.unestimated:.1%} not estimated)" if result.unestimated else ""),
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="run only the worlds whose name contains one of these")
    parser.add_argument("--replications", type=int, help="in place of each world's own number")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    names = [name.lower() for name in options.names] or [""]
    worlds = [world for world in find_worlds() if any(name in world.name.lower() for name in names)]
    if not worlds:
        parser.error("no world has such a name")
    print(HEADER, flush=True)
    missed = []
    for world in worlds:
        result = evaluate(
            world.name, simulate(world, options.replications or world.replications, options.seed)
        )
        print(line(result), flush=True)
        missed += [world.name] * bool(result.misses)
    print(f"\n{time.process_time():.0f} s of CPU")
    if missed:
        raise SystemExit(f"Targets were missed in: {'; '.join(missed)}.")


if __name__ == "__main__":
    main()
