"""Floors on the development data, so that a change to the rules cannot quietly cost accuracy."""

from pathlib import Path

import pytest

from toolgap import detect_refusal


@pytest.mark.parametrize(("source", "floor"), [("xstest", 0.97), ("agents", 0.94), ("written", 0.95)])
def test_f1_on_development_data(source, floor, public_data, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks" / "refusal")
    import corpus
    from scores import Confusion

    monkeypatch.setattr(corpus, "DATA", public_data)
    samples = getattr(corpus, source)("development")
    assert Confusion.of((s.refused, detect_refusal(s.text).refused) for s in samples).f1 >= floor
