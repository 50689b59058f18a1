"""Multiplying by the frozen weights in 8 bits, which a CPU with VNNI does twice as fast as in bfloat16.

A few of a token's features are hundreds of times the rest, and would leave those no bits. So both factors are first
turned by the same rotation, which spreads the large ones out and leaves the product as it was.
"""

from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

BLOCK = 64  # features that are mixed together


def use_8_bits(layers: nn.Module) -> None:
    for module in layers.modules():
        if isinstance(module, nn.Linear) and module.bias is None:
            weight = module.weight
            if not (weight.requires_grad or any(size % BLOCK for size in weight.shape)):
                _narrow(module)


def _narrow(linear: nn.Linear) -> None:
    there, back = _Factor(linear.weight), _Factor(linear.weight.T)
    linear.weight.data = linear.weight.new_empty(0)
    linear.forward = lambda input: _Product.apply(input, there, back)


class _Factor:
    def __init__(self, weight: Tensor) -> None:
        rounded, scales = _rounded(weight.float())
        self._columns, self._scales = rounded.T.contiguous(), scales.T.bfloat16()

    def times(self, rows: Tensor) -> Tensor:
        rounded, scales = _rounded(rows.flatten(0, -2))
        product = torch._int_mm(rounded, self._columns).bfloat16()
        return product.mul_(scales).mul_(self._scales).unflatten(0, rows.shape[:-1])


class _Product(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(ctx: Any, rows: Tensor, there: _Factor, back: _Factor) -> Tensor:
        ctx.back = back
        return there.times(rows)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return ctx.back.times(gradients[0]), None, None


def _rounded(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Each row, rotated, as whole numbers and their scale."""
    turned = (rows.reshape(-1, BLOCK) @ _rotation(rows.dtype)).view(rows.shape)
    scales = (turned.abs().amax(1, keepdim=True) / 126).clamp_(min=1e-30)  # 127 could be rounded past
    return turned.div_(scales).round_().to(torch.int8), scales


@cache
def _rotation(dtype: torch.dtype) -> Tensor:
    """Hadamard's matrix."""
    matrix = torch.ones(1, 1)
    while len(matrix) < BLOCK:
        matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), matrix)
    return (matrix / BLOCK**0.5).to(dtype)
