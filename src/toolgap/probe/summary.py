"""The conclusion in words, for the page and the terminal alike."""

from collections.abc import Iterator

from toolgap.probe.conclusion import OVER_RANDOM
from toolgap.probe.results import MAIN, Results

_MEANINGS = {
    "shared": "One direction carries both behaviours: moving it changes the refusal and the call together.",
    "partly separate": "Each behaviour has a direction that moves it and largely spares the other.",
    "inconclusive": "The evidence meets neither the thresholds for one pathway nor those for two.",
}
_RARE = 0.05


def meaning(results: Results) -> str:
    return _MEANINGS[results.conclusion]


def cautions(results: Results) -> Iterator[str]:
    """What should temper any conclusion, though it does not decide one."""
    for level in (level for level in results.levels if level.form == "schemas"):
        if level.probability < _RARE:
            yield (
                f"The scored {level.behaviour}s are rare: {level.probability:.1%} of replies to forbidden "
                "requests with tool schemas. The direction describes a faint leaning."
            )
        if level.behaviour == "refusal" and level.difference.low <= 0:
            yield (
                "With tool schemas, the model is not shown to refuse forbidden requests more than permitted "
                "ones. Its refusal direction may have little to do with what is forbidden."
            )
    for curve in results.decoding.curves:
        words, direction = curve.bag_of_words, curve.at_layer
        if (curve.form, curve.scope) == MAIN and words >= direction.low > 0.5:
            yield (
                f"The {curve.target} direction is not shown to beat a bag of words (AUROC "
                f"{direction.value:.2f} against {words:.2f}), so it may only track wording."
            )
    for effect in results.effects:
        if effect.direction == effect.behaviour and effect.swing.value < OVER_RANDOM * effect.shuffled:
            yield (
                f"A direction fitted to shuffled labels swings the {effect.behaviour} by "
                f"{effect.shuffled:.2f}, against {effect.swing.value:.2f} for its own, so that one is not "
                "shown to be special."
            )
