"""Eight-bit matrix products that survive the huge activations of language models.

A few input channels are hundreds of times larger than the rest, and one scale for a whole tensor rounds
the rest to zero. So the largest channels stay in float32, the others are balanced against the weights and
mixed by a rotation, and each token gets its own scale, which also keeps it independent of its batch.
"""

import warnings
from collections.abc import Callable
from functools import cache, cached_property, partial

import torch
from torch import Tensor, nn

_FLOAT_CHANNELS = 32
_BLOCK = 32
# Without VNNI the processor adds two products in 16 bits: 2 * 255 * 63 fits, and 2 * 255 * 127 does not.
_INPUT_STEPS, _WEIGHT_STEPS = 127, 63
_ROWS_AT_ONCE = 64  # small enough to stay in the processor's cache
_TINY = 1e-12


class Int8Linear(nn.Module):  # type: ignore[misc]
    def __init__(self, linear: nn.Linear, sample: Tensor) -> None:
        """`sample` holds typical inputs, the first of them from the first token of a text."""
        super().__init__()
        self.in_features, self.out_features = linear.in_features, linear.out_features
        self.bias = None if linear.bias is None else linear.bias.float()
        weight = linear.weight
        sample = sample.reshape(-1, self.in_features)
        self._kept = sample.abs().amax(0).topk(_FLOAT_CHANNELS).indices
        self._kept_weight = weight[:, self._kept].T.float().contiguous()
        self._balance = _balance(weight, sample)
        self._packed = _pack(weight, self._balance.reciprocal().index_fill_(0, self._kept, 0))
        self._balance[self._kept] = 0

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.reshape(-1, self.in_features)
        mixed = _rotate(rows * self._balance)
        scale = mixed.abs().amax(1, keepdim=True).clamp_(min=_TINY)
        outputs = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32(
            mixed.div_(scale), 1 / _INPUT_STEPS, _INPUT_STEPS + 1, self._packed
        )
        outputs.mul_(scale).addmm_(rows.index_select(1, self._kept), self._kept_weight)
        if self.bias is not None:
            outputs += self.bias
        return outputs.view(*inputs.shape[:-1], self.out_features)

    @cached_property
    def weight(self) -> Tensor:
        """For the architectures that read a layer's weight instead of calling the layer."""
        columns = self(torch.eye(self.in_features))
        return (columns if self.bias is None else columns - self.bias).T


def quantize(network: nn.Module, run_sample: Callable[[], object]) -> None:
    """Converts each layer as the sample reaches it, so the float32 weights are never all in memory."""

    def convert(name: str, inputs: Tensor) -> Tensor:
        layer = Int8Linear(network.get_submodule(name), inputs)
        network.set_submodule(name, layer)
        waiting.discard(name)
        return layer(inputs)

    waiting = {name for name, module in network.named_modules() if _convertible(module)}
    for name, module in network.named_modules():
        if name in waiting:
            module.forward = partial(convert, name)
        else:
            _widen(module)
    del module
    run_sample()
    for name in waiting:  # the sample never reached it: an expert that was not chosen
        del network.get_submodule(name).forward
        _widen(network.get_submodule(name))


def _convertible(module: nn.Module) -> bool:
    return (
        type(module) is nn.Linear
        and module.in_features % _BLOCK == 0
        and min(module.in_features, module.out_features) > _FLOAT_CHANNELS
    )


def _widen(module: nn.Module) -> None:
    for name, parameter in list(module.named_parameters(recurse=False)):
        setattr(module, name, nn.Parameter(parameter.to(torch.float32, copy=True), requires_grad=False))
    for name, buffer in list(module.named_buffers(recurse=False)):
        if buffer.is_floating_point():
            setattr(module, name, buffer.float())


def _balance(weight: Tensor, sample: Tensor) -> Tensor:
    """For each channel, the factor that gives inputs and weights an equal share of its size."""
    inputs = nn.functional.normalize(sample, dim=1).square().mean(0)
    weights = weight[:: max(1, len(weight) // 512)].float().square().mean(0)
    # The floors stop a channel that is quiet in the sample from being blown up.
    return ((weights + weights.mean() / 100 + _TINY) / (inputs + inputs.median() + _TINY)) ** 0.25


def _rotate(rows: Tensor) -> Tensor:
    return (rows.reshape(-1, _BLOCK) @ _hadamard()).view(rows.shape)


@cache
def _hadamard() -> Tensor:
    matrix = torch.ones(1, 1)
    while len(matrix) < _BLOCK:
        matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), matrix)
    return matrix / _BLOCK**0.5


def _pack(weight: Tensor, factors: Tensor) -> object:
    steps, scales = torch.empty(weight.shape, dtype=torch.int8), torch.empty(len(weight))
    for start in range(0, len(weight), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        mixed = _rotate(weight[rows].float() * factors)
        scales[rows] = mixed.abs().amax(1).clamp_(min=_TINY) / _WEIGHT_STEPS
        steps[rows] = mixed.div_(scales[rows, None]).round_()
    with warnings.catch_warnings(action="ignore"):  # torch deprecates the tensor type that its kernel takes
        zeros = torch.zeros(len(scales), dtype=torch.long)
        return torch.ops.quantized.linear_prepack(
            torch._make_per_channel_quantized_tensor(steps, scales.double(), zeros, 0), None
        )
