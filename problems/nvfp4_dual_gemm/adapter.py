"""Presents the tensors as GPU MODE does: ten of them, with the batch as the last axis."""

from typing import Any

import torch


def data(case: Any) -> tuple[torch.Tensor, ...]:
    tensors = [*case.inputs.values(), case.outputs["c"]]
    return tuple(
        t.permute(1, 2, 0) if t.dim() == 3 else t.permute(3, 4, 1, 5, 2, 0) for t in tensors
    )


def outputs(result: Any) -> tuple[Any]:
    batched = isinstance(result, torch.Tensor) and result.dim() == 3
    return (result.permute(2, 0, 1) if batched else result,)


def ceil_div(value: int, divisor: int) -> int:
    return -(-value // divisor)


def to_blocked(scales: torch.Tensor) -> torch.Tensor:
    """Scales [rows, columns], in whole blocks of 128 by 4, as the flat blocked layout."""
    rows, columns = scales.shape
    return scales.view(rows // 128, 4, 32, columns // 4, 4).permute(0, 3, 2, 1, 4).flatten()
