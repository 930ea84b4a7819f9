"""How often `why` finds what is not there, and what is: python -m tests.why.calibrate [RUNS]."""

import sys

from tests.why.worlds import DESIGNS, Redrawn


def main(runs):
    print("design: any claim with equal models; a subset blamed for an even gap; kind and program named")
    for design in DESIGNS:
        world, fewer = Redrawn(design), range(runs, runs + runs // 5)
        equal = [world.explain(seed) for seed in range(runs)]
        false = sum(any(f.significant for f in found.figures) for found in equal)
        blamed = sum(bool(world.explain(seed, handicap=0.2).part("cause")) for seed in fewer)
        faults = [world.explain(seed, fault=0.4).part("cause") for seed in fewer]
        named = sum(any((c.name, c.subset) == ("npm", "refactor") for c in causes) for causes in faults)
        print(f"{design}: {false} of {runs}; {blamed} of {len(fewer)}; {named} of {len(fewer)}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100)
