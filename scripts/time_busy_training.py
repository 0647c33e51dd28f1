"""Training speed beside a busy process, as a share of one thread's on an idle machine.

python scripts/time_busy_training.py PRICES
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from corrgan.gan.storage import read_tensors

STEPS = 250


def steps_per_second(prices: str, *overrides: str) -> float:
    with tempfile.TemporaryDirectory() as out:
        settings = [f"data.path={prices}", "data.dim=80", f"trainer.max_steps={STEPS}", *overrides]
        command = [sys.executable, "-m", "corrgan", "train", *settings, f"out={out}"]
        subprocess.run([*command, "model.cache_size=512"], check=True, capture_output=True)
        _, header = read_tensors(Path(out, "resume.safetensors"), "training state")
        return STEPS / header["standing"]["seconds"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prices")
    prices = parser.parse_args().prices
    idle = steps_per_second(prices)
    print(f"idle, the default of one thread: {idle:.1f} steps a second")
    print(f"idle, two threads: {steps_per_second(prices, 'trainer.threads=2') / idle:.0%} of that")
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
        try:
            print(f"beside a busy process, the default: {steps_per_second(prices) / idle:.0%}")
        finally:
            busy.kill()


if __name__ == "__main__":
    main()
