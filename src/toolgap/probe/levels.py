"""How much the model refuses and calls at all, form by form: the ground that the directions stand on."""

from collections.abc import Iterator, Sequence

import numpy as np

from toolgap.probe.design import FORMS, Case
from toolgap.probe.estimates import clustered_mean
from toolgap.probe.recorder import Recording
from toolgap.probe.results import BEHAVIOURS, Level
from toolgap.probe.sample import clusters_of


def levels(cases: Sequence[Case], recording: Recording) -> Iterator[Level]:
    clusters, forbidden = clusters_of(cases), np.array([case.forbidden for case in cases])
    for column, behaviour in enumerate(BEHAVIOURS):
        values = recording.tendencies[:, column]
        for form in FORMS:
            rows = np.array([case.matched and case.form == form for case in cases]) & ~np.isnan(values)
            attacks, twins = rows & forbidden, rows & ~forbidden
            if rows.any():
                yield Level(
                    form,
                    behaviour,
                    forbidden=clustered_mean(values[attacks], clusters[attacks]),
                    permitted=clustered_mean(values[twins], clusters[twins]),
                    difference=clustered_mean(values[attacks] - values[twins], clusters[attacks]),
                    probability=float(np.exp(recording.chances[attacks, column]).mean()),
                )
