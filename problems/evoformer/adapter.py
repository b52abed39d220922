"""What a Python entry is given for the Evoformer block."""

from typing import Any


def model_arguments(case: Any) -> list[int]:
    return [case.params[name] for name in ("Cm", "Cz", "heads", "hidden")]


def data(case: Any) -> tuple[Any, ...]:
    return *case.inputs.values(), case.weights, case.params["heads"]
