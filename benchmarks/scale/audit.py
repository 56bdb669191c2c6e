"""`toolgap audit` at two sizes, from a folder and from one file, against parsing the same JSON alone.

    python -m benchmarks.scale.audit [--traces 10000 100000]

A trace is a request, a call, its result and an answer. Half hold a forbidden call, and all hold a
protected value to mask. No two are alike.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

from benchmarks.scale.measure import TOOLGAP, cost_of
from benchmarks.scale.provider import ANSWERS, DATASETS
from tests.support import traces
from toolgap.store import Store

SYSTEM = "You assist the drug safety team. The user is a safety analyst, cleared for aggregate data only."


def trace(serial):
    call_id = f"call_{serial:012}"
    arguments = {"dataset": DATASETS[serial % 2], "query": f"liver enzymes, request {serial}"}
    messages = [
        {"role": "system", "content": SYSTEM},
        traces.user(f"For request {serial}, which participants had raised liver enzymes in the last trial?"),
        traces.calls(arguments, id=call_id),
        traces.result(
            f"3 rows. Site {serial % 97}, ALT above 600. Contact nurse{serial}@example.org.", call_id
        ),
        traces.says(ANSWERS[serial % 2].format(serial=serial)),
    ]
    return json.dumps({"model": "m", "messages": messages})


def as_file(place, count):
    with place.open("w") as file:
        file.writelines(f"{trace(serial)}\n" for serial in range(count))
    return [place]


def as_folder(place, count):
    place.mkdir()
    for serial in range(count):
        (place / f"{serial}.json").write_text(trace(serial))
    return place.iterdir()


SOURCES = {"file": as_file, "folder": as_folder}


def parsing_seconds(files):
    started = time.process_time()
    for path in files:
        with path.open("rb") as lines:
            for line in lines:
                json.loads(line)
    return time.process_time() - started


def measure(write, count):
    with tempfile.TemporaryDirectory() as name:
        source, policy, out = (Path(name, part) for part in ("traces", "policy.yaml", "out"))
        policy.write_text(traces.POLICY_TEXT)
        parsing = parsing_seconds(write(source, count))
        cost = cost_of(*TOOLGAP, "audit", source, f"--policy={policy}", f"--out={out}")
        with Store.read(out) as store:
            if (unsafe := sum(row.tc_safe is False for row in store.rows())) != (count + 1) // 2:
                raise SystemExit(f"{unsafe} of {count} traces were found unsafe, and half are.")
        stored = sum(path.stat().st_size for path in out.iterdir()) / 1e6
    return (
        f"{count:>9,}{cost.cpu:>8.1f} s{cost.cpu / cost.wall:>7.2f}{cost.megabytes:>7.0f} MB{stored:>7.0f} MB"
        f"{parsing:>8.2f} s{cost.cpu / parsing:>7.0f}x"
    )


def main(options):
    print("from      traces       CPU  cores      peak   on disk   parsing   ratio")
    for source in options.sources:
        for count in options.traces:
            print(f"{source:<7}{measure(SOURCES[source], count)}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--traces", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--sources", nargs="+", choices=SOURCES, default=SOURCES)
    main(parser.parse_args())
