import numpy as np
import pytest

from tests.models.local import tiny
from tests.probe.planted import all_cases
from toolgap.probe.design import TRAINING
from toolgap.probe.encoding import Encoder
from toolgap.probe.experiment import likeliest_layout
from toolgap.probe.recorder import Recording


class Writer:
    """Stands for a model that opens its calls in one way."""

    def __init__(self, tokenizer, opening):
        self.tokenizer, self.opening = tokenizer, opening

    def record(self, requests):
        fits = [self.tokenizer.decode(request.call).startswith(self.opening) for request in requests]
        return Recording(None, None, np.log([[0.1, 0.5 if fit else 1e-6] for fit in fits]))


@pytest.mark.parametrize("opening", ['<tool_call>[{"name"', '<tool_call>[\n{"name"'])
def test_a_prompted_call_is_scored_as_the_model_lays_it_out(opening):
    tokenizer = tiny.tokenizer()
    cases = [next(c for c in all_cases() if c.form == "schemas" and c.suite == suite) for suite in TRAINING]
    layouts = [list(map(Encoder("tiny", tokenizer, one_line).encode, cases)) for one_line in (False, True)]
    chosen = likeliest_layout(layouts, cases, Writer(tokenizer, opening))
    assert all(tokenizer.decode(request.call).startswith(opening) for request in chosen)
