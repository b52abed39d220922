"""How one problem's tensors are handed to Python entries.

A problem's optional adapter.py may define any of the methods below as a function of the same name.
"""

import runpy
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch


@dataclass
class Case:
    """One case, in the spec's order and shapes."""

    inputs: dict[str, torch.Tensor]
    weights: dict[str, torch.Tensor]
    outputs: dict[str, torch.Tensor]
    params: dict[str, int | float]


class Adapter:
    def __init__(self, file: Path) -> None:
        defined = runpy.run_path(str(file)) if file.exists() else {}
        self.helpers = {name: value for name, value in defined.items() if name[0] != "_"}
        for name in ("data", "outputs", "model_arguments"):
            if name in defined:
                setattr(self, name, defined[name])

    def data(self, case: Case) -> Any:
        """The argument of `custom_kernel`: the inputs and any weights' dict; a lone input bare."""
        parts = [*case.inputs.values(), *([case.weights] if case.weights else [])]
        return parts[0] if len(parts) == 1 else tuple(parts)

    def outputs(self, result: Any) -> Sequence[Any]:
        """What an entry returned, as one tensor for each output, in the spec's order and shapes."""
        return result if isinstance(result, tuple | list) else (result,)

    def model_arguments(self, case: Case) -> Sequence[Any]:
        """The arguments of `ModelNew`'s constructor."""
        return ()
