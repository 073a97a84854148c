"""Where the ensemble's gain comes from: `python -m benchmarks.ensemble [TRAIN TEST] [--seeds 2]`.

Errors are on 0.5 s clips. Each member has 16 components, and each ensemble 40 members.
"""

import argparse

from hpso_core import Method, compare

ENSEMBLES = [
    "hpso-ensemble",
    Method("hpso-ensemble", name="No pulls", c1=0, c2=0),
    Method("hpso-ensemble", name="The paper's swarm", first_swarm="perturbed", population=10, max_iter=3),
    "em-ensemble",
    Method("em-ensemble", name="EM ensemble, all frames", share=1),
    Method("em-ensemble", name="EM ensemble, the paper's floor", member_floor=0),
    "em",
]
# One mixture gets the best of these floors in hindsight, so that it is a hard control.
FLOORS = {64: (0.6, 1.0, 1.3, 1.6), 640: (2, 3, 4, 5, 6)}  # by its size

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", metavar="TRAIN TEST")
    parser.add_argument("--seeds", type=int, default=2)
    args = parser.parse_args()
    shared = {"seeds": args.seeds, "test_seconds": 0.5}
    ensembles = compare(*args.folders, methods=ENSEMBLES, components=16, **shared)
    singles = [
        compare(*args.folders, methods="em", components=size, sweep={"variance_floor": floors}, **shared)
        for size, floors in FLOORS.items()
    ]
    for results in (ensembles, *singles):
        table = results.errors.merge(results.training, on=["method", "variant", "components"])
        columns = ["method", "variant", "components", "error", "held_out_likelihood", "passes"]
        print(table[columns].round(2).to_string())
    tests = ensembles.tests.query("rival == 'hpso-ensemble' and measure == 'error'")
    print(tests[["method", "difference", "low", "high", "verdict"]].round(2).to_string())
