"""What GPU MODE entries import from their problem. The worker adds all that adapter.py defines."""

from typing import Any, NoReturn


def generate_input(*args: Any, **kwargs: Any) -> NoReturn:
    raise NotImplementedError("the judge makes the inputs; `podium problem dump` saves a case's")


def check_implementation(*args: Any, **kwargs: Any) -> NoReturn:
    raise NotImplementedError("the judge checks the outputs; run `podium test`")
