"""Fills the template, with the report's style sheet and chart library embedded."""

from importlib.metadata import version
from importlib.resources import files

import jinja2
from markupsafe import Markup

from toolgap.probe.conclusion import spell
from toolgap.probe.intervention import CONTROLS, DEVIATIONS
from toolgap.probe.results import BEHAVIOURS, Results
from toolgap.probe.summary import cautions, meaning
from toolgap.report.page.render import _embedded, _hash, _library, _read

_NAMES = {"chat": "Plain chat", "prose": "Tools in prose", "schemas": "Tool schemas"}


def render_page(results: Results) -> str:
    assets = files(__package__) / "assets"
    style = _read("assets/page.css") + (assets / "probe.css").read_text(encoding="utf-8")
    scripts = [_library("d3", "d3.min.js"), _library("plot", "plot.umd.min.js"), _read("assets/dom.js")]
    scripts.append((assets / "layers.js").read_text(encoding="utf-8"))
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters.update(embedded=_embedded, spell=spell)
    return environment.from_string((assets / "probe.html").read_text(encoding="utf-8")).render(
        results=results,
        meaning=meaning(results),
        cautions=list(cautions(results)),
        behaviours=BEHAVIOURS,
        names=_NAMES,
        controls=CONTROLS,
        deviations=DEVIATIONS,
        version=version("toolgap"),
        style=Markup(style),
        scripts=[Markup(script) for script in scripts],
        policy=(
            f"default-src 'none'; script-src {' '.join(map(_hash, scripts))}; style-src {_hash(style)}; "
            "img-src data:; base-uri 'none'; form-action 'none'"
        ),
    )
