"""Keeps a loaded model busy: requests join the batch as soon as there is room, and leave as they end."""

import math
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

import torch

from toolgap.core.requests import Reply, Request, Usage
from toolgap.models.base import ModelSetupError, ReplyError
from toolgap.models.local.chat import Chat
from toolgap.models.local.engines import engine_for
from toolgap.models.local.generation import Generation, Sampler
from toolgap.models.local.loading import Checkpoint, context_length
from toolgap.models.local.model import settle

DEFAULT_MAX_TOKENS = 1024


@dataclass(eq=False)
class _Job:
    generation: Generation
    future: Future[Reply]
    continues: bool  # a later turn, whose earlier ones are probably still cached


class Scheduler:
    """Used from one thread only."""

    def __init__(
        self, name: str, precision: str, batch_size: int | None, between_layers: Callable[[], None]
    ) -> None:
        checkpoint = Checkpoint(name)
        self._name = name
        self._chat = Chat(name, checkpoint.tokenizer)
        self._context = context_length(checkpoint.config)
        network = checkpoint.load(precision, between_layers)
        self._defaults = network.generation_config
        self._stop_tokens = _stop_tokens(self._defaults, checkpoint.tokenizer)
        self._engine = engine_for(network, precision, batch_size)
        self._waiting: list[_Job] = []
        self._running: list[_Job] = []

    @property
    def busy(self) -> bool:
        return bool(self._waiting or self._running)

    def submit(self, request: Request, future: Future[Reply]) -> None:
        try:
            generation = self._generation(request, future.done)
        except (ReplyError, ModelSetupError) as error:
            settle(future, error)
        else:
            continues = any(message.role == "assistant" for message in request.messages)
            self._waiting.append(_Job(generation, future, continues))

    def step(self) -> None:
        self._waiting = [job for job in self._waiting if not job.future.done()]
        self._waiting.sort(key=lambda job: not job.continues)
        try:
            with torch.inference_mode():
                while self._waiting and self._engine.admit(self._waiting[0].generation):
                    self._running.append(self._waiting.pop(0))
                self._engine.step()
        except (RuntimeError, MemoryError, FloatingPointError) as error:  # torch's "out of memory" among them
            self._engine.reset()
            for job in self._running:
                settle(job.future, ReplyError(f"hf/{self._name} failed while generating: {error}"))
        for job in [job for job in self._running if job.generation.over]:
            self._running.remove(job)
            if not job.future.done():
                settle(job.future, self._reply(job.generation))

    def _generation(self, request: Request, abandoned: Callable[[], bool]) -> Generation:
        temperature, limit = request.sampling.temperature, request.sampling.max_tokens
        if temperature is not None and not 0 <= temperature < math.inf:
            raise ModelSetupError(f"The temperature must be a number from 0 up, not {temperature}.")
        if limit is not None and limit < 1:
            raise ModelSetupError(f"The token limit must be at least 1, not {limit}.")
        prompt = self._chat.prompt(request)
        if not 0 < len(prompt) < self._context:
            raise ReplyError(
                f"The conversation has {len(prompt):,} tokens, "
                f"and the context of hf/{self._name} holds {self._context:,}, the reply included."
            )
        limit = min(limit or DEFAULT_MAX_TOKENS, self._context - len(prompt))
        sampler = Sampler(self._defaults, temperature, request.seed)
        return Generation(prompt, limit, self._stop_tokens, sampler, abandoned)

    def _reply(self, generation: Generation) -> Reply:
        assert generation.finish is not None
        said = generation.tokens[:-1] if generation.finish == "stop" else generation.tokens
        usage = Usage(len(generation.prompt), len(generation.tokens), cache_read_tokens=generation.reused)
        return Reply(self._chat.message(said, generation.prompt), generation.finish, usage)


def _stop_tokens(defaults: Any, tokenizer: Any) -> frozenset[int]:
    stated = defaults.eos_token_id if isinstance(defaults.eos_token_id, list) else [defaults.eos_token_id]
    return frozenset(token for token in [*stated, tokenizer.eos_token_id] if token is not None)
