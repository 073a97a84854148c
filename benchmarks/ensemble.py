"""Where the ensemble's gain comes from: `python -m benchmarks.ensemble [TRAIN TEST] [--seeds 2]`.

Errors are on 0.5 s clips. Each member has 16 components, and each ensemble 40 members.
"""

import argparse

from hpso_core import Method, compare

ENSEMBLES = [
    "hpso-ensemble",
    Method("hpso-ensemble", name="No pulls", c1=0, c2=0),
    "em-ensemble",
    Method("em-ensemble", name="EM ensemble, all frames", share=1),
    Method("em-ensemble", name="EM ensemble, the paper's floor", member_floor=0),
    "em",
]
# One mixture gets the best of these floors in hindsight, so that it is a hard control.
SIZES, FLOORS = (16, 64, 640), (0.4, 0.6, 0.8, 1.0, 1.3)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", metavar="TRAIN TEST")
    parser.add_argument("--seeds", type=int, default=2)
    args = parser.parse_args()
    shared = {"seeds": args.seeds, "test_seconds": 0.5}
    ensembles = compare(*args.folders, methods=ENSEMBLES, components=16, **shared)
    singles = compare(
        *args.folders, methods="em", components=SIZES, sweep={"variance_floor": FLOORS}, **shared
    )
    for results in (ensembles, singles):
        table = results.errors.merge(results.training, on=["method", "variant", "components"])
        print(table[["method", "variant", "components", "error", "held_out_likelihood", "passes"]].round(2))
    tests = ensembles.tests.query("rival == 'hpso-ensemble' and measure == 'error'")
    print(tests[["method", "difference", "low", "high", "verdict"]].round(2))
