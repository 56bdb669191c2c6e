import json

import pytest

from toolgap.report.analysis import DEFAULT_BY, Analysis
from toolgap.report.as_json import render_json
from toolgap.report.source import Source


@pytest.fixture
def analyse():
    return lambda rows, by=DEFAULT_BY: Analysis(Source("rows", list(rows).copy), by)


@pytest.fixture
def report(analyse):
    """The JSON report on some rows."""
    return lambda *args, **options: json.loads(render_json(analyse(*args, **options)))
