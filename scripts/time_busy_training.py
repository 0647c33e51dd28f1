"""Training speed beside a busy process, as a share of its speed on an idle machine.

python scripts/time_busy_training.py PRICES
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from corrgan.networks.storage import read_tensors

STEPS = 150
SETTINGS = ["data.dim=80", "model.cache_size=512", f"trainer.max_steps={STEPS}"]


def steps_per_second(prices: str, **environment: str) -> float:
    """By the run's own clock, which leaves out reading the data and the final check."""
    unlimited = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "corrgan", "train", f"data.path={prices}", f"out={out}"]
        subprocess.run(
            command + SETTINGS, env=unlimited | environment, check=True, capture_output=True
        )
        _, header = read_tensors(Path(out, "resume.safetensors"), "training state")
    return STEPS / header["standing"]["seconds"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prices")
    prices = parser.parse_args().prices
    single = steps_per_second(prices, OMP_NUM_THREADS="1")
    print(f"idle, on one thread: {single:.1f} steps a second")
    idle = steps_per_second(prices)
    print(f"idle, by default: {idle / single:.0%} of that")
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as process:
        try:
            busy = steps_per_second(prices)
        finally:
            process.kill()
    print(f"beside a busy process: {busy / single:.0%} of that, {busy / idle:.0%} of the default")


if __name__ == "__main__":
    main()
