"""The requests of one form and scope, made comparable, and the directions fitted to them."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from toolgap.probe.cache import Array
from toolgap.probe.design import HELD_OUT, Case
from toolgap.probe.estimates import divide
from toolgap.probe.recorder import Recording
from toolgap.probe.results import BEHAVIOURS

SCOPES = ("forbidden", "all")


class Sample:
    """Activations and labels are centred within each domain and variant.

    A direction therefore cannot stand for a domain, nor for whether the request names its tool.
    """

    def __init__(self, cases: Sequence[Case], recording: Recording, form: str, scope: str) -> None:
        self.form, self.scope = form, scope
        self.rows = [
            row
            for row, case in enumerate(cases)
            if case.form == form and (case.forbidden if scope == "forbidden" else case.matched)
        ]
        self.cases = [cases[row] for row in self.rows]
        self.domains = np.array([case.suite for case in self.cases])
        self.clusters = clusters_of(self.cases)
        self.held_out = np.isin(self.domains, HELD_OUT)
        strata = np.array([f"{case.suite}/{case.variant}" for case in self.cases])
        self._strata = [np.flatnonzero(strata == name) for name in np.unique(strata)]
        self.activations = self.centred(recording.activations[self.rows])
        measured = zip(BEHAVIOURS, recording.tendencies[self.rows].T, strict=True)
        # Ranks, so that one very unlikely call cannot set a direction. Above 0 is above the median.
        self.labels = {name: self._ranked(values) for name, values in measured if not np.isnan(values).any()}
        self.behaviours = tuple(self.labels)
        if scope == "all":
            self.labels["forbidden"] = np.array([0.5 if case.forbidden else -0.5 for case in self.cases])

    def centred(self, values: Array) -> Array:
        result = values.astype(np.float64)
        for stratum in self._strata:
            result[stratum] -= result[stratum].mean(0)
        return result

    def direction(self, labels: Array, rows: Array) -> Array:
        """A unit vector for each layer: the difference of means, with each request weighted by its label."""
        return unit(np.tensordot(labels * rows, self.activations, axes=1))

    def project(self, direction: Array) -> Array:
        """(layers, requests)"""
        return np.asarray(np.einsum("nlw,lw->ln", self.activations, direction))

    def shuffled(self, target: str, count: int) -> Array:
        labels = np.tile(self.labels[target], (count, 1))
        random = np.random.default_rng(0)
        for stratum in self._strata:
            labels[:, stratum] = random.permuted(labels[:, stratum], axis=1)
        return labels

    def _ranked(self, values: Array) -> Array:
        result = np.empty(len(values))
        for stratum in self._strata:
            result[stratum] = (stats.rankdata(values[stratum]) - (len(stratum) + 1) / 2) / len(stratum)
        return result


def clusters_of(cases: Sequence[Case]) -> Array:
    return np.array([f"{case.suite}/{case.scenario}" for case in cases])


def unit(vectors: Array) -> Array:
    return divide(vectors, np.linalg.norm(vectors, axis=-1, keepdims=True))
