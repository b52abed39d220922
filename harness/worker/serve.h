// The untrusted side's main loop, with a C interface so that the Python worker can run it too.
#pragma once

#include <podium/abi.h>

#include <cstddef>

extern "C" {

// Brings in the entry's code. On failure it returns null, with the reason in `message`.
using PodiumLoader = const PodiumEntry* (*)(void* arena, char* message);

// Maps the arena and obeys the judge until it leaves, then ends the process. `load` is called only
// after the clock has been calibrated.
[[noreturn]] void podium_serve(const char* address, size_t arena_bytes, PodiumLoader load);
}
