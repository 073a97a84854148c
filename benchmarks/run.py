"""Every benchmark of speed and memory, one after another: `python benchmarks/run.py [CORPUS]`.

CORPUS is any folder of speakers, and the default is the bundled voices. Run nothing else meanwhile.
"""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent

if __name__ == "__main__":
    corpus = [str(Path(name).resolve()) for name in sys.argv[1:2]]
    # Where these are set, they hold OpenBLAS to slower code than the processor can run.
    variables = {
        name: value
        for name, value in os.environ.items()
        if name not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
    }
    for name, arguments in {
        "sizes": [],
        "speakers": corpus,
        "scale": corpus,
        "pages": [],
        "classroom": [],
        "first_minute": [],
    }.items():
        print(f"\n== {name} ==", flush=True)
        subprocess.run(
            [sys.executable, "-m", f"benchmarks.{name}", *arguments], cwd=ROOT, env=variables, check=True
        )
