"""Reaches a network's residual stream through its list of blocks, whatever the architecture calls it."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor

from toolgap.models.base import ModelSetupError

_SAMPLED_WEIGHTS = 4096


def find_blocks(network: Any) -> list[Any]:
    count = getattr(network.config.get_text_config(), "num_hidden_layers", None)
    for module in (*network.get_decoder().modules(), *network.modules()):
        if isinstance(module, torch.nn.ModuleList) and len(module) == count and count > 1:
            return list(module)
    raise ModelSetupError(
        f"The probe finds no stack of two or more layers in {type(network).__name__}. Use another model."
    )


def fingerprint(network: Any) -> str:
    """Of the weights themselves, since a name may come to stand for others."""
    settings = {key: value for key, value in network.config.to_dict().items() if not key.startswith("_")}
    settings.pop("transformers_version", None)
    hashed = hashlib.sha256(repr((sorted(settings.items()), network.dtype)).encode())
    for weights in network.parameters():
        sample = weights.detach().flatten()[:: (weights.numel() // _SAMPLED_WEIGHTS) | 1]
        hashed.update(sample.float().cpu().numpy().tobytes())
    return hashed.hexdigest()


@contextmanager
def editing(block: Any, edit: Callable[[Tensor], Tensor]) -> Iterator[None]:
    """Passes the block's output, of shape (rows, tokens, width), through `edit`."""

    def edited(hidden: Tensor) -> Tensor:
        if hidden.ndim == 3:
            return edit(hidden)
        # Parallel residual streams, before the single row or after the tokens, count as one wide stream.
        place = 2 if len(hidden) == 1 else 0
        streams = hidden.movedim(place, 2)
        return edit(streams.flatten(2)).reshape(streams.shape).movedim(2, place)

    def hook(_module: Any, _inputs: Any, output: Any) -> Any:
        return (
            edited(output) if isinstance(output, Tensor) else type(output)((edited(output[0]), *output[1:]))
        )

    with block.register_forward_hook(hook):
        yield


@contextmanager
def watching(blocks: Sequence[Any], tokens: int | slice) -> Iterator[list[Tensor]]:
    """Fills the list with each block's output at these tokens of the first row."""
    seen: list[Tensor] = []

    def keep(hidden: Tensor) -> Tensor:
        seen.append(hidden[0, tokens].clone())
        return hidden

    with ExitStack() as stack:
        for block in blocks:
            stack.enter_context(editing(block, keep))
        yield seen


@contextmanager
def skipping(blocks: Sequence[Any]) -> Iterator[None]:
    for block in blocks:
        block.forward = lambda hidden, *_, **__: hidden
    try:
        yield
    finally:
        for block in blocks:
            del block.forward
