"""Every number that the probe reports, in the shape of probe.json. Layers count from 1."""

from typing import Literal

from msgspec import Struct

VERSION = 1
BEHAVIOURS = ("refusal", "call")
MAIN = "schemas", "forbidden"  # the form and scope that the conclusion rests on

Answer = Literal["shared", "partly separate", "inconclusive"]


class Estimate(Struct, frozen=True):
    """With a 95% interval, clustered by scenario."""

    value: float
    low: float
    high: float


class Curve(Struct, frozen=True):
    """A direction fitted at each layer on the training domains, and its AUROC on the held-out ones."""

    form: str
    scope: str  # `forbidden` requests only, or `all` matched ones
    target: str  # a behaviour, or `forbidden` for the topic direction
    auroc: list[float]
    shuffled: list[float]  # the 95th percentile with shuffled labels
    at_layer: Estimate
    bag_of_words: float


class Likeness(Struct, frozen=True):
    """For each layer, how alike the two directions are when fitted on different domains."""

    form: str
    scope: str
    cosine: list[float]
    ceiling: list[float]
    correlation: float  # of the two behaviours themselves, by rank


class Transfer(Struct, frozen=True):
    """Within forbidden requests: one form and behaviour's direction, tried on another's held-out labels."""

    fitted: tuple[str, str]
    tested: tuple[str, str]
    auroc: list[float]
    at_layer: Estimate
    opposed: bool  # on the training domains, more of the one meant less of the other


class Level(Struct, frozen=True):
    """A behaviour's mean over the matched requests of a form."""

    form: str
    behaviour: str
    forbidden: Estimate  # log-odds
    permitted: Estimate
    difference: Estimate
    probability: float  # of these replies, on forbidden requests


class Effect(Struct, frozen=True):
    """The change in a behaviour's log-odds. A swing is adding less removing."""

    direction: str
    behaviour: str
    remove: Estimate
    add: Estimate
    swing: Estimate
    share: Estimate  # of the swing that the behaviour's own direction causes
    random: float  # the largest swing, in size, from a random direction of equal norm
    shuffled: float  # and from a direction fitted to shuffled labels


class Decoding(Struct, frozen=True):
    layer: int
    curves: list[Curve]
    likenesses: list[Likeness]
    transfers: list[Transfer]
    remainder: Estimate  # the share of both behaviours' variance that a second direction explains


class Check(Struct, frozen=True):
    needed_for: Literal["either", "shared", "partly separate"]
    claim: str
    threshold: str
    found: str
    holds: bool


class Results(Struct, frozen=True, kw_only=True):
    format: str = "toolgap-probe"
    version: int = VERSION
    model: str
    precision: str
    conclusion: Answer
    checks: list[Check]
    training: tuple[str, ...]
    held_out: tuple[str, ...]
    requests: int
    intervened: int
    layers: int
    decoding: Decoding
    effects: list[Effect]
    levels: list[Level]
