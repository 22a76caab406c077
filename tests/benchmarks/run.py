"""Runs every benchmark, or those named, each in its own process: `run.py build bayes`."""

import os
import subprocess
import sys
from pathlib import Path

# One thread each, so that CPU times compare.
ENVIRONMENT = {**os.environ, "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}

if __name__ == "__main__":
    failed = False
    for script in sorted(Path(__file__).parent.glob("bench_*.py")):
        name = script.stem.removeprefix("bench_")
        if name in sys.argv[1:] or not sys.argv[1:]:
            print(f"\n== {name}", flush=True)
            failed |= subprocess.run([sys.executable, script], env=ENVIRONMENT).returncode != 0
    sys.exit(failed)
