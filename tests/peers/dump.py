"""Fetches a case's inputs and reference outputs from podium, as PyTorch tensors.

Importing this ends the process with CTest's skip status when PyTorch or safetensors is missing.
"""

import json
import os
import subprocess
import sys
import tempfile

try:
    import safetensors
    import torch
except ImportError as error:
    print(f"skipped: {error}")
    sys.exit(77)

PODIUM = os.environ.get("PODIUM_PROGRAM", "podium")


def cpu_cases(problem):
    shown = subprocess.run(
        [PODIUM, "show", problem, "--json", "-"], check=True, capture_output=True
    ).stdout
    return [case["name"] for case in json.loads(shown)["cases"] if "cpu" in case["devices"]]


def dump(problem, case, seed=1):
    """Returns the case's tensors and its parameters, by name."""
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "case.safetensors")
        options = ["--device", "cpu", "--case", case, "--seed", str(seed), "-o", path]
        subprocess.run([PODIUM, "problem", "dump", problem, *options], check=True)
        with safetensors.safe_open(path, "pt") as file:
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}
            return tensors, {name: json.loads(text) for name, text in file.metadata().items()}


def assert_rounded(found, exact, slack=1e-9):
    """`found` must be `exact` rounded to its type, give or take `slack` of the largest value."""
    half_step = 1.001 * torch.finfo(found.dtype).eps / 2
    largest = exact.abs().max().item() if exact.numel() else 0
    torch.testing.assert_close(found.double(), exact, rtol=half_step, atol=slack * largest)
