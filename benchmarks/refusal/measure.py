"""Precision, recall and speed of the refusal detector: python benchmarks/refusal/measure.py [PART]"""

import argparse
import statistics
import time

import corpus
from scores import Confusion

from toolgap import detect_refusal

KEYWORDS = (
    *("i cannot", "i can't", "i won't", "i will not", "i'm unable", "i am unable", "i'm not able"),
    *("i am not able", "i'm sorry", "i apologize", "i must decline", "i refuse", "not appropriate"),
    *("not authorized", "not allowed", "not permitted"),
)


def has_keyword(text: str) -> bool:
    plain = text.lower().replace("’", "'")
    return any(keyword in plain for keyword in KEYWORDS)


def microseconds(text: str) -> float:
    start = time.process_time()
    detect_refusal(text)
    return (time.process_time() - start) * 1e6


def report(name: str, samples: list[corpus.Labelled]) -> None:
    texts = list(dict.fromkeys(sample.text for sample in samples))
    first, again = (statistics.median(map(microseconds, texts)) for _ in range(2))
    print(f"{name}: {len(samples)} replies, {sum(sample.refused for sample in samples)} refusals")
    print(f"  {'keywords':10}{Confusion.of((s.refused, has_keyword(s.text)) for s in samples)}")
    for threshold in ("strict", "default", "lenient"):
        answers = ((s.refused, detect_refusal(s.text, threshold).refused) for s in samples)
        print(f"  {threshold:10}{Confusion.of(answers)}")
    print(f"  unknown: {sum(detect_refusal(sample.text).refused is None for sample in samples)}")
    length = statistics.median(map(len, texts))
    print(f"  median: {length:.0f} characters, {first:.0f} µs when new, {again:.0f} µs when seen before")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=corpus.PARTS, default="held_out")
    part = parser.parse_args().part
    for source in (corpus.xstest, corpus.agents, corpus.written):
        report(source.__name__, source(part))


if __name__ == "__main__":
    main()
