"""podium/abi.h in ctypes, and the bridge from the worker's main loop to a Python object."""

import ctypes
import traceback
from collections.abc import Callable
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_double, c_int32, c_int64, c_uint32, c_void_p
from pathlib import Path
from typing import Any, Protocol

MAX_RANK = 8
MESSAGE_BYTES = 1024
INPUT, WEIGHT, OUTPUT = range(3)
OK, FAILED, OUT_OF_MEMORY = range(3)


class Tensor(ctypes.Structure):
    _fields_ = [
        ("name", c_char_p),
        ("data", c_void_p),
        ("dtype", c_int32),
        ("role", c_int32),
        ("rank", c_int32),
        ("reserved", c_int32),
        ("shape", c_int64 * MAX_RANK),
        ("strides", c_int64 * MAX_RANK),
    ]


class Param(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("value", c_double)]


class Call(ctypes.Structure):
    _fields_ = [
        ("version", c_uint32 * 2),
        ("tensors", POINTER(Tensor)),
        ("params", POINTER(Param)),
        ("tensor_count", c_int32),
        ("param_count", c_int32),
        ("stream", c_void_p),
        ("state", c_void_p),
        ("message", c_void_p),
    ]


Step = CFUNCTYPE(c_int32, POINTER(Call))
Loader = CFUNCTYPE(c_void_p, c_void_p, c_void_p)


class EntryTable(ctypes.Structure):
    _fields_ = [("version", c_uint32 * 2), ("setup", Step), ("run", Step), ("teardown", c_void_p)]


class Runnable(Protocol):
    def set_up(self, call: Call) -> None: ...
    def run(self, call: Call) -> None: ...


def guarded(message: int, action: Callable[[], None]) -> int:
    """Runs `action`. An exception becomes a status, a message, and a traceback in the output."""
    try:
        action()
        return OK
    except BaseException as error:  # SystemExit too: leaving is no way to pass.
        frames, ours = error.__traceback__, Path(__file__).resolve().parents[1]
        while frames and ours in Path(frames.tb_frame.f_code.co_filename).resolve().parents:
            frames = frames.tb_next
        if frames:
            traceback.print_exception(type(error), error, frames)
        text = f"{type(error).__name__}: {error}".encode(errors="replace")[: MESSAGE_BYTES - 1]
        ctypes.memmove(message, text + b"\0", len(text) + 1)
        ran_out = isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError"
        return OUT_OF_MEMORY if ran_out else FAILED


def serve(library: Path, device: str, arena_bytes: int, load: Callable[[int], Runnable]) -> None:
    """Obeys the judge, and never returns. `load` is given the arena's address."""
    table = EntryTable(version=(1, 0))

    def step(method: Callable[[Call], None]) -> Any:
        return Step(lambda call: guarded(call.contents.message, lambda: method(call.contents)))

    def fill_table(arena: int) -> None:
        entry = load(arena)
        table.setup, table.run = step(entry.set_up), step(entry.run)

    def loader(arena: int, message: int) -> int | None:
        loaded = guarded(message, lambda: fill_table(arena)) == OK
        return ctypes.addressof(table) if loaded else None

    size = ctypes.c_size_t(arena_bytes)
    ctypes.CDLL(str(library)).podium_serve(device.encode(), size, Loader(loader))
