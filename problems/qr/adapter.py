"""What GPU MODE's qr_v2 entries may import from `reference`."""

from typing import Any

import torch


def ref_kernel(matrices: torch.Tensor) -> Any:
    return torch.geqrf(matrices)
