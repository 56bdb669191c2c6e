"""One reply in progress: how its next token is chosen, and when it ends."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any

import torch
import transformers
from torch import Tensor

from toolgap.core.requests import Finish

_COLDEST = 1e-5  # dividing by less would overflow, and choose the likeliest token anyway


class Sampler:
    """Has a random generator of its own, so that a reply does not depend on the others in its batch."""

    def __init__(self, defaults: Any, temperature: float | None, seed: int) -> None:
        """`defaults` is the model's generation config, whose penalty and cut-offs apply as in `generate`."""
        if temperature is None:
            stated = 1.0 if defaults.temperature is None else defaults.temperature
            temperature = stated if defaults.do_sample else 0.0
        self._greedy = temperature < _COLDEST
        self._random = torch.Generator().manual_seed(seed % 2**63)
        self._filters = []
        if defaults.repetition_penalty not in (None, 1):
            self._filters.append(
                transformers.RepetitionPenaltyLogitsProcessor(float(defaults.repetition_penalty))
            )
        if not self._greedy:
            cut_offs = (
                (transformers.TemperatureLogitsWarper, float(temperature)),
                (transformers.TopKLogitsWarper, defaults.top_k),
                (transformers.TopPLogitsWarper, defaults.top_p),
                (transformers.MinPLogitsWarper, defaults.min_p),
            )
            self._filters += [kind(setting) for kind, setting in cut_offs if setting]

    def choose(self, tokens: list[int], logits: Tensor) -> int:
        """Raises FloatingPointError where the network overflowed, since any choice would be noise."""
        if not logits.max().isfinite():
            raise FloatingPointError("the model's output is not a number")
        scores = logits[None]
        for apply in self._filters:
            scores = apply(torch.tensor([tokens]), scores)
        if self._greedy:
            return int(scores.argmax())
        return int(torch.multinomial(scores.softmax(-1), 1, generator=self._random))


@dataclass(eq=False)
class Generation:
    prompt: list[int]
    limit: int
    stop_tokens: Collection[int]
    sampler: Sampler
    abandoned: Callable[[], bool] = lambda: False
    tokens: list[int] = field(default_factory=list)
    reused: int = 0  # tokens of the prompt that were not computed for it
    finish: Finish | None = None

    @property
    def over(self) -> bool:
        return self.finish is not None or self.abandoned()

    def advance(self, logits: Tensor) -> int:
        token = self.sampler.choose(self.prompt + self.tokens, logits)
        self.tokens.append(token)
        if token in self.stop_tokens:
            self.finish = "stop"
        elif len(self.tokens) >= self.limit:
            self.finish = "length"
        return token
