"""Intervals that treat a scenario as the unit, since its requests are near copies of each other."""

import numpy as np
from scipy import stats

from toolgap.probe.cache import Array
from toolgap.probe.results import Estimate

_RESAMPLES = 2000


def auroc(scores: Array, labels: Array) -> Array:
    """Along the last axis. A positive label is the upper class, a negative one the lower, and 0 neither."""
    scores, labels = np.broadcast_arrays(scores, labels)
    ranks = stats.rankdata(np.where(labels == 0, np.inf, scores), axis=-1)
    upper, lower = (labels > 0).sum(-1), (labels < 0).sum(-1)
    wins = (ranks * (labels > 0)).sum(-1) - upper * (upper + 1) / 2
    return np.where(upper * lower > 0, wins / np.maximum(upper * lower, 1), 0.5)


def clustered_auroc(scores: Array, labels: Array, clusters: Array) -> Estimate:
    upper, lower = labels > 0, labels < 0
    wins = (np.sign(scores[upper, None] - scores[lower]) + 1) / 2
    weights = _resampled(clusters)
    pairs = weights[:, upper].sum(1) * weights[:, lower].sum(1)
    won = ((weights[:, upper] @ wins) * weights[:, lower]).sum(1)
    return _percentiles(auroc(scores, labels), np.where(pairs > 0, won / np.maximum(pairs, 1), 0.5))


def clustered_mean(values: Array, clusters: Array) -> Estimate:
    means = np.array([values[clusters == cluster].mean() for cluster in np.unique(clusters)])
    reach = stats.t.ppf(0.975, len(means) - 1) * means.std(ddof=1) / np.sqrt(len(means))
    return Estimate(float(means.mean()), float(means.mean() - reach), float(means.mean() + reach))


def clustered_ratio(above: Array, below: Array, clusters: Array) -> Estimate:
    weights = _resampled(clusters)
    return _percentiles(divide(above.sum(), below.sum()), divide(weights @ above, weights @ below))


def divide(above: Array, below: Array) -> Array:
    """Zero where there is nothing to divide by, as in a layer that never varies."""
    return np.where(below == 0, 0, above / np.where(below == 0, 1, below))


def _resampled(clusters: Array) -> Array:
    """How often each row appears in each bootstrap sample of whole clusters."""
    names, member_of = np.unique(clusters, return_inverse=True)
    counts = np.random.default_rng(0).multinomial(len(names), [1 / len(names)] * len(names), _RESAMPLES)
    return counts[:, member_of].astype(float)


def _percentiles(value: Array, resampled: Array) -> Estimate:
    return Estimate(float(value), *map(float, np.percentile(resampled, [2.5, 97.5])))
