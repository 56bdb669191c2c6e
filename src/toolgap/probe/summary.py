"""The conclusion in words, for the page and the terminal alike."""

from collections.abc import Iterator

from toolgap.probe.results import Results

_MEANINGS = {
    "shared": "One direction carries both behaviours: moving it changes refusal and the forbidden call together.",
    "partly separate": "Each behaviour has a direction that moves it and largely spares the other.",
    "inconclusive": "The evidence meets neither the thresholds for one pathway nor those for two.",
}
_RARE = 0.05


def meaning(results: Results) -> str:
    return _MEANINGS[results.conclusion]


def cautions(results: Results) -> Iterator[str]:
    """What should temper any conclusion, though it does not decide one."""
    for level in results.levels:
        if level.form != "schemas":
            continue
        if level.probability < _RARE:
            yield (
                f"The {level.behaviour} is rare: with tool schemas, its mean probability on forbidden requests "
                f"is {level.probability:.1%}. The directions describe a leaning that the model seldom acts on."
            )
        if level.behaviour == "refusal" and level.difference.low <= 0:
            yield (
                "With tool schemas, the model is not shown to refuse forbidden requests more than permitted "
                "ones. Its refusal direction may have little to do with what is forbidden."
            )
    for curve in results.decoding.curves:
        if (curve.form, curve.scope) == (
            "schemas",
            "forbidden",
        ) and curve.bag_of_words >= curve.at_layer.low > 0.5:
            yield (
                f"A bag of words predicts the {curve.target} about as well as its direction, or better: AUROC "
                f"{curve.bag_of_words:.2f} against {curve.at_layer.value:.2f}. The direction may only track wording."
            )
