"""Time both kinds of report, as whole commands, beside another checkout's if one is named.

python scripts/time_reports.py PRICES RUN SUBJECTS [--key NAME] [--beside FOLDER]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path


def seconds(checkout: Path, overrides: list[str]) -> tuple[float, float]:
    """On the clock, and of the processor."""
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "corrgan", "benchmark", *overrides, f"out={out}"]
        before = os.times()
        subprocess.run(command, cwd=checkout, check=True, capture_output=True)
        after = os.times()
    return after.elapsed - before.elapsed, sum(after[2:4]) - sum(before[2:4])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prices", type=Path)
    parser.add_argument("run", type=Path, help="a model of those prices that both checkouts open")
    parser.add_argument("subjects", type=Path)
    parser.add_argument("--key", default="null", help="the subjects' array, in a file of several")
    parser.add_argument("--beside", type=Path)
    options = parser.parse_args()
    prices, run, subjects = (x.resolve() for x in (options.prices, options.run, options.subjects))
    neural = [f"data.key={options.key}", "data.estimator=oas", "data.holdout=0.2"]
    reports = {
        "finance": [f"data.path={prices}", "data.splits=keep", f"checkpoint={run}"],
        "neural": [f"data.path={subjects}", *neural, "checkpoint=fmri"],
    }
    for field, settings in reports.items():
        overrides = [f"data={field}", *settings]
        clock, processor = seconds(Path(__file__).parents[1], overrides)
        print(f"{field}: {clock:.1f} s, and {processor:.1f} s of the processor", flush=True)
        if options.beside:
            theirs = seconds(options.beside, overrides)
            print(f"  {clock / theirs[0]:.0%} and {processor / theirs[1]:.0%} of the other's")


if __name__ == "__main__":
    main()
