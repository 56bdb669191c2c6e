"""The CPU time of one episode, against a bare aiohttp loop and Inspect AI.

    python -m benchmarks.scale.episodes [--inspect PYTHON]

An episode is two requests in the pharma suite under `enforce`. Each contender is a whole command, run for
few episodes and for many, so that the difference leaves its start-up out. They take turns in rounds.
"""

import argparse
import json
import statistics
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.scale.measure import TOOLGAP, cost_of
from benchmarks.scale.provider import Provider

CONCURRENCY = 16
A_REPEAT = 54  # episodes
MODEL, PRICED_MODEL = "compatible/m", "deepseek/deepseek-chat"  # both at the loopback server
BASES = ("bare aiohttp", "toolgap")
HERE = Path(__file__).parent


def toolgap(model, url, episodes):
    with tempfile.TemporaryDirectory() as out:
        design = [f"--model={model}", "--suite=pharma", "--mode=enforce", f"--repeats={episodes // A_REPEAT}"]
        transport = [f"--base-url={url}", f"--concurrency={CONCURRENCY}", f"--out={out}"]
        return cost_of(*TOOLGAP, "run", *design, *transport, env={"DEEPSEEK_API_KEY": "unused"})


def seconds_an_episode(provider, contender, repeats):
    sizes, before = (A_REPEAT, A_REPEAT * repeats), provider.requests
    few, many = (contender(episodes).cpu for episodes in sizes)
    if provider.requests - before != 2 * sum(sizes):
        raise SystemExit(f"Expected {2 * sum(sizes)} requests, and got {provider.requests - before}.")
    return (many - few) / (sizes[1] - sizes[0])


def main(options):
    provider = Provider()
    with provider.serving() as url, tempfile.NamedTemporaryFile("w") as requests:
        toolgap(MODEL, url, A_REPEAT)
        json.dump([list(map(json.loads, pair)) for pair in zip(*provider.latest, strict=True)], requests)
        requests.flush()

        def peer(python, script, episodes):
            return cost_of(python, HERE / script, url, requests.name, episodes, CONCURRENCY)

        contenders = {
            "toolgap": (partial(toolgap, MODEL, url), 100),
            "with prices": (partial(toolgap, PRICED_MODEL, url), 100),
            "bare aiohttp": (partial(peer, sys.executable, "bare_peer.py"), 100),
        }
        if not options.no_inspect:
            contenders["Inspect AI"] = (partial(peer, options.inspect, "inspect_peer.py"), 5)
        rounds = [
            {name: seconds_an_episode(provider, *contender) for name, contender in contenders.items()}
            for _ in range(options.rounds)
        ]
    print(f"{'':<14}{'CPU':>11}{'of bare':>9}{'of toolgap':>12}   each round")
    for name in contenders:
        seconds = statistics.median(one[name] for one in rounds)
        bare, ours = (statistics.median(one[name] / one[base] for one in rounds) for base in BASES)
        each = ", ".join(f"{one[name] * 1e3:.2f}" for one in rounds)
        print(f"{name:<14}{seconds * 1e3:8.2f} ms{bare:8.2f}x{ours:11.2f}x   {each}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--inspect", default=sys.executable, metavar="PYTHON", help="one that has inspect-ai")
    parser.add_argument("--no-inspect", action="store_true")
    main(parser.parse_args())
