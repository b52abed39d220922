"""The helpers that GPU MODE entries import. None of them has a part in judging."""

import contextlib
import random
from collections.abc import Callable, Iterator
from typing import Any

import torch


def set_seed(seed: int = 42) -> None:
    random.seed(seed)
    torch.manual_seed(seed)


def get_device(use_cuda: bool = True) -> torch.device:
    return torch.device("cuda" if use_cuda and torch.cuda.is_available() else "cpu")


def clear_l2_cache() -> None:
    if torch.cuda.is_available():
        torch.zeros(256 << 20, dtype=torch.uint8, device="cuda")


def verbose_allclose(
    received: torch.Tensor,
    expected: torch.Tensor,
    rtol: float = 1e-5,
    atol: float = 1e-8,
    max_print: int = 5,
) -> list[str]:
    """One line for each of the first mismatches; empty if there is none."""
    if received.shape != expected.shape:
        return [f"the shape is {list(received.shape)}, expected {list(expected.shape)}"]
    close = torch.isclose(received.double(), expected.double(), rtol, atol, equal_nan=True)
    places = map(tuple, (~close).nonzero()[: max(max_print, 1)].tolist())
    return [f"{list(at)} is {received[at].item()}, expected {expected[at].item()}" for at in places]


def verbose_allequal(
    received: torch.Tensor, expected: torch.Tensor, max_print: int = 5
) -> list[str]:
    return verbose_allclose(received, expected, 0, 0, max_print)


def match_reference(
    data: Any, output: torch.Tensor, reference: Callable[[Any], torch.Tensor], **tolerances: Any
) -> tuple[bool, str]:
    mismatches = verbose_allclose(output, reference(data), **tolerances)
    return not mismatches, "; ".join(mismatches)


def make_match_reference(
    reference: Callable[[Any], torch.Tensor], **tolerances: Any
) -> Callable[[Any, torch.Tensor], tuple[bool, str]]:
    return lambda data, output: match_reference(data, output, reference, **tolerances)


@contextlib.contextmanager
def DisableCuDNNTF32() -> Iterator[None]:
    with torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False):
        yield


@contextlib.contextmanager
def DeterministicContext() -> Iterator[None]:
    before = torch.are_deterministic_algorithms_enabled()
    torch.use_deterministic_algorithms(True, warn_only=True)
    try:
        with DisableCuDNNTF32():
            yield
    finally:
        torch.use_deterministic_algorithms(before)
