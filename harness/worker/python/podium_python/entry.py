"""Loads a Python entry and calls it: GPU MODE's `custom_kernel` or KernelBench's `ModelNew`."""

import functools
import gc
import importlib
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from podium_python import abi, views
from podium_python.adapter import Adapter, Case


def load_weights(model: torch.nn.Module, weights: dict[str, torch.Tensor]) -> None:
    """`a.weight`, `a.bias` and a bare `b` get the weights `a`, `a_bias` and `b`."""
    unused = set(weights)
    for key, parameter in model.state_dict().items():
        name = key.removesuffix(".weight").replace(".", "_")
        if name not in weights:
            continue
        if parameter.shape != weights[name].shape:
            shapes = f"{list(parameter.shape)}, but the weight is {list(weights[name].shape)}"
            raise ValueError(f"ModelNew's {key} has the shape {shapes}")
        parameter.copy_(weights[name])
        unused.discard(name)
    if unused:
        raise ValueError(f"ModelNew has no parameter for the weights {', '.join(sorted(unused))}")


class Entry:
    def __init__(self, file: Path, adapter: Path, device: str, heap: range) -> None:
        self.device, self.heap = torch.device(device), heap
        if self.device.type == "cuda":
            torch.cuda.set_device(self.device)
            arch = "{}.{}".format(*torch.cuda.get_device_capability())
            os.environ.setdefault("TORCH_CUDA_ARCH_LIST", arch)
        torch.set_grad_enabled(False)
        self.adapter = Adapter(adapter)

        # A real file by the expected name, since Triton and others read their own source.
        shutil.copyfile(file, "submission.py")
        sys.path[:0] = [os.getcwd(), str(Path(__file__).parents[1] / "for_entries")]
        vars(importlib.import_module("reference")).update(self.adapter.helpers)
        self.module = importlib.import_module("submission")
        if not hasattr(self.module, "custom_kernel") and not hasattr(self.module, "ModelNew"):
            raise AttributeError("the entry defines neither custom_kernel nor ModelNew")

        self.outputs: list[views.Output] = []
        self.call: Callable[[], Any] = tuple
        self.result: Any = None  # Kept until the next call, so that its memory is there to seal.

    def set_up(self, call: abi.Call) -> None:
        self.outputs, self.call, self.result = [], tuple, None
        if self.device.type == "cuda":
            gc.collect(1)
            torch.cuda.empty_cache()

        case = Case({}, {}, {}, {})
        groups = {abi.INPUT: case.inputs, abi.WEIGHT: case.weights, abi.OUTPUT: case.outputs}
        for stated in (call.tensors[i] for i in range(call.tensor_count)):
            tensor = groups[stated.role][stated.name.decode()] = views.view(stated, self.device)
            if stated.role == abi.OUTPUT:
                self.outputs.append(views.Output(stated, tensor, self.heap))
        for param in call.params[: call.param_count]:
            whole = param.value.is_integer()
            case.params[param.name.decode()] = int(param.value) if whole else param.value
        self.call = self.bind(case)

    def bind(self, case: Case) -> Callable[[], Any]:
        if hasattr(self.module, "custom_kernel"):
            data = self.adapter.data(case)
            if hasattr(self.module, "podium_setup"):
                self.module.podium_setup(data)
            return functools.partial(self.module.custom_kernel, data)
        model = self.module.ModelNew(*self.adapter.model_arguments(case)).to(self.device).eval()
        load_weights(model, case.weights)
        return functools.partial(model, *case.inputs.values())

    def run(self, call: abi.Call) -> None:
        self.result = None
        self.result = self.call()
        results = self.adapter.outputs(self.result)
        if len(results) != len(self.outputs):
            raise TypeError(f"the entry returned {len(results)} values, not {len(self.outputs)}")
        for output, result in zip(self.outputs, results, strict=True):
            output.accept(result)
