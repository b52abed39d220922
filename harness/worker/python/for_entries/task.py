"""The type names that GPU MODE entries import."""

from typing import Any, TypeVar

input_t = TypeVar("input_t")
output_t = TypeVar("output_t")
TestSpec = dict[str, Any]
