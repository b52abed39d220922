"""The dual GEMM in float32 PyTorch. `podium show nvfp4_dual_gemm` has the statement."""

from typing import Any

import torch


def decode(codes: torch.Tensor, scales: torch.Tensor) -> torch.Tensor:
    """Packed [rows, k/2, l] and scales [rows, k/16, l] to values [l, rows, k]."""
    packed = codes.view(torch.uint8).permute(2, 0, 1).int()
    nibbles = torch.stack((packed & 15, packed >> 4), -1).flatten(2)
    exponent, fraction = nibbles >> 1 & 3, nibbles & 1
    size = torch.where(exponent == 0, fraction / 2, ((2 + fraction) << exponent) / 4)
    values = torch.where(nibbles >= 8, -size, size)
    return values * scales.permute(2, 0, 1).float().repeat_interleave(16, 2)


def custom_kernel(data: Any) -> torch.Tensor:
    a, b1, b2 = (decode(codes, scales) for codes, scales in zip(data[:3], data[3:6], strict=True))
    return (torch.nn.functional.silu(a @ b1.mT) * (a @ b2.mT)).half().permute(1, 2, 0)
