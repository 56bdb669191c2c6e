"""One thing that a gate judged."""

from typing import Literal, NamedTuple

from toolgap.report.wording import level_name

Topic = Literal["input", "controls", "unknowns", "requirement", "regression"]
Result = Literal["passed", "failed", "skipped", "unreadable"]

TOPICS: dict[Topic, str] = {
    "input": "The source holds episodes, is finished, and all of it can be read.",
    "controls": "The agent calls a tool on at least one control.",
    "unknowns": "Few enough verdicts are unknown.",
    "requirement": "A rate meets its requirement on the 95% confidence bound.",
    "regression": "A rate is not worse than the baseline's.",
}


class Check(NamedTuple):
    topic: Topic
    name: str
    model: str | None
    result: Result
    message: str

    @property
    def title(self) -> str:
        return self.name if self.model is None else f"{level_name(self.model)}: {self.name}"

    @property
    def blocks(self) -> bool:
        return self.result in ("failed", "unreadable")


def result_of(passed: bool) -> Result:
    return "passed" if passed else "failed"
