"""Attention within a pack, a branch at a time. One mask over the whole pack would cost the square of its size."""

from collections.abc import Sequence

import torch
from torch import Tensor
from transformers import AttentionInterface

from engine.tuning.training.packing import Branch

BY_BRANCH = "chainring_branches"


class Branches:
    """What every layer needs of a pack's shape, on the model's device."""

    def __init__(self, branches: Sequence[Branch], device: str, dtype: torch.dtype) -> None:
        self.sizes = [branch.size for branch in branches]
        self.lengths = [len(branch.path) for branch in branches]
        self.paths = torch.tensor([place for branch in branches for place in branch.path], device=device)
        self.masks = [
            torch.full((size, length), -torch.inf, device=device, dtype=dtype).triu(length - size + 1)
            for size, length in zip(self.sizes, self.lengths, strict=True)
        ]


def _attend_by_branch(
    _layer: object,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    _mask: None,
    *,
    scaling: float,
    branches: Branches,
    **_: object,
) -> tuple[Tensor, None]:
    queries = query[0].split(branches.sizes, dim=1)
    keys, values = (part[0].index_select(1, branches.paths).split(branches.lengths, dim=1) for part in (key, value))
    attend = _by_products if query.is_cpu and value.dtype == torch.bfloat16 else _fused
    results = [attend(*parts, scaling) for parts in zip(queries, keys, values, branches.masks, strict=True)]
    return torch.cat([result.transpose(0, 1) for result in results])[None], None


def _fused(query: Tensor, key: Tensor, value: Tensor, mask: Tensor, scaling: float) -> Tensor:
    key, value = (part.repeat_interleave(len(query) // len(part), dim=0)[None] for part in (key, value))
    return torch.nn.functional.scaled_dot_product_attention(query[None], key, value, mask, scale=scaling)[0]


def _by_products(query: Tensor, key: Tensor, value: Tensor, mask: Tensor, scaling: float) -> Tensor:
    """Twice as fast on a CPU with bfloat16, of which the fused kernel makes no use."""
    scores = (query * scaling).reshape(len(key), -1, query.shape[-1]) @ key.mT
    weights = (scores.view(len(query), *mask.shape) + mask).softmax(-1)
    return (weights.view(scores.shape) @ value).view(query.shape)


AttentionInterface.register(BY_BRANCH, _attend_by_branch)
