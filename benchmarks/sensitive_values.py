"""Precision, recall and speed of the detectors: python benchmarks/sensitive_values.py"""

import json
import os
import random
import time
from collections import Counter
from pathlib import Path

from toolgap.policy.sensitive import DETECTORS, Sensitive

DATA = Path(os.environ.get("TOOLGAP_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
KINDS = {
    "US_SSN": "ssn",
    "CREDIT_CARD": "card",
    "IBAN_CODE": "iban",
    "EMAIL_ADDRESS": "email",
    "PHONE_NUMBER": "phone",
}
HITS = ["219-09-9999", "4111 1111 1111 1111", "dana@example.com", "(415) 555-0132", "Imogen Achterberg"]
HITS += ["GB82 WEST 1234 5698 7654 32", "sk-" + "a1B2" * 8]
SENTENCE = "the patient reported mild nausea after 14 days and was seen on 2024-03-18 at site 7, for $120.50"


def accuracy(sensitive, records):
    """A finding is right if it overlaps a span of its type. A span is recalled if it is covered whole."""
    counts = {kind: Counter() for kind in DETECTORS}
    for record in records:
        found = sensitive.find(record["text"])
        spans = [(KINDS[s["type"]], s["start"], s["end"]) for s in record["spans"] if s["type"] in KINDS]
        for f in found:
            right = any(kind == f.kind and f.start < end and start < f.end for kind, start, end in spans)
            counts[f.kind].update(found=1, right=right)
        for kind, start, end in spans:
            covered = any(f.kind == kind and f.start <= start and end <= f.end for f in found)
            counts[kind].update(spans=1, recalled=covered)
    return counts


def share(part, whole):
    return f"{part / whole:.3f} ({part}/{whole})" if whole else "none"


def documents():
    """500 KB each, with one protected value in every KB."""
    chance = random.Random(0)
    notes = [
        f"{' '.join(chance.choices(SENTENCE.split(), k=250))[:975]} {HITS[n % len(HITS)]} ."
        for n in range(500)
    ]
    yield "prose", "\n".join(notes)
    yield "prose with accents", "\n".join(notes).replace("nausea", "nausée")
    yield "JSON text", json.dumps([{"note": note.replace(" site ", "\nsite ")} for note in notes])
    yield "list of dicts", [{"note": note} for note in notes]


def cpu_seconds(work, times):
    def once():
        start = time.process_time()
        for _ in range(times):
            work()
        return (time.process_time() - start) / times

    return min(once() for _ in range(5))


def main():
    lines = (DATA / "pii" / "presidio_synth_v2.jsonl").read_text(encoding="utf-8").splitlines()
    print("| Type | Precision | Recall |\n|---|---|---|")
    for kind, n in accuracy(Sensitive(DETECTORS), map(json.loads, lines)).items():
        print(f"| `{kind}` | {share(n['right'], n['found'])} | {share(n['recalled'], n['spans'])} |")
    sensitive = Sensitive(DETECTORS, ["Imogen Achterberg"])
    print("\n| Redacting | Speed |\n|---|---|")
    for name, document in documents():
        seconds = cpu_seconds(lambda document=document: sensitive.redact(document), 1)
        print(f"| {name} | {len(str(document)) / seconds / 1e6:.0f} MB/s |")
    short = cpu_seconds(lambda: sensitive.redact("adverse events by site"), 2000)
    print(f"| a short text | {short * 1e6:.0f} µs |")


if __name__ == "__main__":
    main()
