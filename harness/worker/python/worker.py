"""The worker for Python entries. It runs the compiled worker's main loop, with Python as the entry.

worker.py LIBRARIES ENTRY ADAPTER CACHES HEAP_OFFSET HEAP_BYTES cpu|cuda:N ARENA_BYTES
"""

import ctypes
import os
import sys
from pathlib import Path

from podium_python import abi, caches


def load_newest_cxx_runtime() -> None:
    """A process gets one libstdc++. Conda's PyTorch may need a newer one than podium does."""
    folders = map(Path, (f"{sys.prefix}/lib", "/usr/lib/x86_64-linux-gnu", "/usr/lib64"))
    found = [file for folder in folders for file in folder.glob("libstdc++.so.6.0.[0-9][0-9]")]
    if found:
        ctypes.CDLL(str(max(found, key=lambda file: file.name)))


def main() -> None:
    libraries, entry, adapter, cache_folder = map(Path, sys.argv[1:5])
    heap_offset, heap_bytes = map(int, sys.argv[5:7])
    device, arena_bytes = sys.argv[7], int(sys.argv[8])
    sys.argv = ["submission.py"]

    def load(arena: int) -> abi.Runnable:
        heap = range(arena + heap_offset, arena + heap_offset + heap_bytes)
        if heap:
            allocator = ctypes.CDLL(str(libraries / "libpodium_heap.so"), os.RTLD_GLOBAL)
            allocator.podium_use_heap(ctypes.c_void_p(heap.start), ctypes.c_size_t(len(heap)))
        caches.keep_in(cache_folder)
        from podium_python.entry import Entry  # PyTorch must come after the heap and the caches.

        return Entry(entry, adapter, device, heap)

    load_newest_cxx_runtime()
    abi.serve(libraries / "libpodium_worker.so", device, arena_bytes, load)


if __name__ == "__main__":
    main()
