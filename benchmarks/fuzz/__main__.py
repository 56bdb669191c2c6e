"""Fuzzes one parser with atheris: python -m benchmarks.fuzz TARGET FOLDER [CPU_SECONDS]

It goes on after a failure, and keeps the shortest input of each kind in FOLDER/failures.
"""

import json
import logging
import os
import random
import sys
import time
import traceback
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["toolgap"]):
    from benchmarks.fuzz.properties import TARGETS
from benchmarks.fuzz.seeds import SEEDS, WORDS

JUNK = [None, True, -1, 1e999, 10**30, "", "\ud800", "x", [], {}, [None], [[]], [{}], {"a": {}}]


def places_in(value):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(item, dict | list):
            yield from places_in(item)


def mutate(data, longest, seed):
    """Most changes to JSON's bytes only break it, so half of the changes are to a value in one line."""
    chance, lines = random.Random(seed), data.split(b"\n")
    at = chance.choice([n for n, line in enumerate(lines) if line.endswith((b"}", b"]"))] or [0])
    head = b"data: " if lines[at].startswith(b"data: ") else b""
    try:
        value = [json.loads(lines[at].removeprefix(head))]
        places = list(places_in(value))
    except (ValueError, RecursionError):
        places = []
    if not places or chance.random() < 0.5:
        return atheris.Mutate(data, longest)
    (holder, key), (other, other_key) = chance.choice(places), chance.choice(places)
    if isinstance(holder, dict) and chance.random() < 0.3:
        holder[other_key if isinstance(other_key, str) else "x"] = holder.pop(key)
    else:
        holder[key] = json.loads(json.dumps(chance.choice([other[other_key], chance.choice(JUNK)])))
    lines[at] = head + json.dumps(value[0]).encode()
    return b"\n".join(lines)[:longest]


def main(target, folder, seconds="90"):
    corpus, failures, words = (Path(folder, name, target) for name in ("corpus", "failures", "words"))
    for made in (corpus, failures, words.parent):
        made.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS[target]()):
        (corpus / f"seed-{number}").write_bytes(seed.encode())
    words.write_text("".join('"\\x' + word.encode().hex("-").replace("-", "\\x") + '"\n' for word in WORDS))
    logging.disable()
    runs, deadline = 0, time.process_time() + float(seconds)

    def attempt(data):
        nonlocal runs
        runs += 1
        try:
            TARGETS[target](data)
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            kept = failures / f"{type(error).__name__}-{Path(frame.filename).stem}-{frame.lineno}"
            if not kept.exists() or len(data) < kept.stat().st_size:
                kept.write_bytes(data)
        if time.process_time() > deadline:
            kinds = len(list(failures.iterdir()))
            print(f"{target}: {runs:,} inputs, {kinds} kinds of failure", flush=True)
            os._exit(bool(kinds))

    options = [f"-dict={words}", f"-artifact_prefix={failures}/", "-max_len=4096", "-timeout=30"]
    atheris.Setup([sys.argv[0], str(corpus), *options], attempt, custom_mutator=mutate)
    atheris.Fuzz()


main(*sys.argv[1:])
