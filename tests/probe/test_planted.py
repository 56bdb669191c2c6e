"""The whole pipeline, on networks whose right answer is known.

PLANTED_SEEDS=N tries N seeds on all requests with schemas. Without it, half of the requests save time.
"""

import os

import pytest

from tests.probe import planted
from toolgap.suites import VARIANTS

SEEDS = int(os.environ.get("PLANTED_SEEDS", "0"))
TRIALS = [
    (kind, seed)
    for kind in planted.ANSWERS
    for seed in range(SEEDS or (2 if kind in ("one", "two", "noise") else 1))
]


@pytest.mark.parametrize(("kind", "seed"), TRIALS)
def test_the_conclusion_is_what_was_planted(kind, seed, tmp_path):
    results = planted.probe(kind, seed, tmp_path, VARIANTS if SEEDS else VARIANTS[:1])
    assert results.conclusion in planted.ANSWERS[kind], [check for check in results.checks if not check.holds]

    curves = {(curve.scope, curve.target): curve for curve in results.decoding.curves}
    own = curves["forbidden", "refusal"]
    assert (own.at_layer.value > 0.85) == (kind != "noise")
    assert 0.5 < own.shuffled[0] < 0.7
    assert own.bag_of_words < 0.7  # the planted causes owe nothing to the wording
    likeness = {
        each.scope: each.cosine[0] / max(each.ceiling[0], 0.1) for each in results.decoding.likenesses
    }
    if kind == "two, driven by one topic":
        assert likeness["all"] < -0.7 < -0.4 < likeness["forbidden"]
    if kind == "one":
        assert all(each.opposed == (each.fitted != each.tested) for each in results.decoding.transfers)
        assert all(effect.random < abs(effect.swing.value) / 2 for effect in results.effects)
