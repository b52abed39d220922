"""PyTorch tensors over the arena's memory, and the way back from a tensor to a place in it."""

import ctypes
import math
from types import SimpleNamespace
from typing import Any

import torch

from podium_python import abi

# Indexed by PodiumDtype. A PyTorch with no FP4 type gets bytes.
DTYPES = [
    torch.float64,
    torch.float32,
    torch.float16,
    torch.bfloat16,
    torch.int64,
    torch.int32,
    torch.uint8,
    torch.float8_e4m3fn,
    getattr(torch, "float4_e2m1fn_x2", torch.uint8),
]
OUTPUT_ALIGNMENT = 16


def view(tensor: abi.Tensor, device: torch.device) -> torch.Tensor:
    """The tensor, with a storage of its own so that nothing takes two of them for aliases."""
    dtype, shape = DTYPES[tensor.dtype], tensor.shape[: tensor.rank]
    size = math.prod(shape) * dtype.itemsize
    if size == 0:
        return torch.empty(shape, dtype=dtype, device=device)
    if device.type == "cpu":
        memory = (ctypes.c_uint8 * size).from_address(tensor.data)
        raw = torch.frombuffer(memory, dtype=torch.uint8)
    else:
        layout = {"shape": (size,), "typestr": "|u1", "data": (tensor.data, False), "version": 2}
        raw = torch.as_tensor(SimpleNamespace(__cuda_array_interface__=layout), device=device)
    return raw.view(dtype).view(shape)


def is_dense(tensor: torch.Tensor) -> bool:
    """True if the tensor is row-major once its axes are put in some order."""
    axes = sorted(range(tensor.dim()), key=tensor.stride, reverse=True)
    return bool(tensor.permute(axes).is_contiguous())


class Output:
    """One of a case's outputs: its slot in the arena, and what the judge is told about it."""

    def __init__(self, stated: abi.Tensor, slot: torch.Tensor, heap: range) -> None:
        self.stated, self.slot, self.heap = stated, slot, heap
        self.slot_address: int = stated.data

    def accept(self, result: Any) -> None:
        """Points the judge at `result` if it can seal it there. Otherwise copies it to the slot."""
        slot, name = self.slot, self.stated.name.decode()
        if not isinstance(result, torch.Tensor):
            raise TypeError(f"the output {name} must be a tensor, not {type(result).__name__}")
        found = (tuple(result.shape), result.dtype, result.device)
        expected = (tuple(slot.shape), slot.dtype, slot.device)
        if found != expected:
            raise TypeError(f"the output {name} is {found}, expected {expected}")

        address = result.data_ptr()
        in_heap = address in self.heap and address % OUTPUT_ALIGNMENT == 0
        if not ((in_heap or address == self.slot_address) and is_dense(result)) or result.is_neg():
            result, address = slot.copy_(result), self.slot_address
        self.stated.data = address
        self.stated.strides[: slot.dim()] = result.stride()
