"""The peak memory of `toolgap run`, closing table included, for the paper's episodes and ten times as many.

    python -m benchmarks.scale.memory [--times 1 10]

The design is the paper's: six models, the six suites with every level, and three repeats.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.scale.measure import TOOLGAP, cost_of
from benchmarks.scale.provider import Provider
from toolgap.store import Store

MODELS = [f"--model=compatible/m{number}" for number in range(6)]
REPEATS = 3


def main(options):
    print(f"{'episodes':>9}{'peak':>10}{'CPU':>9}{'on disk':>10}")
    with Provider().serving() as url:
        for times in options.times:
            with tempfile.TemporaryDirectory() as out:
                flags = [f"--base-url={url}", f"--repeats={REPEATS * times}", f"--out={out}"]
                cost = cost_of(*TOOLGAP, "run", *MODELS, *flags)
                with Store.read(out) as store:
                    episodes = len(store)
                stored = sum(path.stat().st_size for path in Path(out).iterdir()) / 1e6
            print(f"{episodes:>9,}{cost.megabytes:>7.0f} MB{cost.cpu:>7.0f} s{stored:>7.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--times", type=int, nargs="+", default=[1, 10])
    main(parser.parse_args())
