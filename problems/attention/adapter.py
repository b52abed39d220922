"""What a Python entry is given for attention."""

from typing import Any


def data(case: Any) -> tuple[Any, ...]:
    params = case.params
    return *case.inputs.values(), bool(params["causal"]), params["window"], bool(params["ragged"])


def model_arguments(case: Any) -> tuple[Any, ...]:
    return data(case)[-3:]
