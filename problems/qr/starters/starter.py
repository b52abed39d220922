"""Batched QR in PyTorch. `podium show qr` has the statement."""

import torch


def custom_kernel(data: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    reflectors, tau = torch.geqrf(data)
    return reflectors, tau
