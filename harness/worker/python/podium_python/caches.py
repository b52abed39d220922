"""Keeps what PyTorch, Triton and their like compile between runs, in one user's own folder."""

import fcntl
import os
from pathlib import Path

FOLDERS = {
    "TORCH_EXTENSIONS_DIR": "extensions",
    "TORCHINDUCTOR_CACHE_DIR": "inductor",
    "TRITON_CACHE_DIR": "triton",
    "TILELANG_CACHE_DIR": "tilelang",
    "CUDA_CACHE_PATH": "driver",
}


def keep_in(folder: Path) -> None:
    for variable, name in FOLDERS.items():
        os.environ[variable] = str(folder / name)
    os.environ["TMPDIR"] = os.getcwd()  # Absolute, since builds change folder.

    # PyTorch locks an extension's build by making a file, and waits for ever on one that a killed
    # build left. Every worker holds a shared lock for life, so if we are alone, all are stale.
    lock = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        for stale in folder.glob("extensions/*/lock"):
            stale.unlink()
    except BlockingIOError:
        pass
    fcntl.flock(lock, fcntl.LOCK_SH)
