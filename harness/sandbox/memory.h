#pragma once

#include <sys/types.h>

#include <cstdint>

namespace podium {

// The anonymous, shared and swapped memory of a process or, if it has a /proc of its own, of all
// the processes there.
uint64_t memory_in_use(pid_t pid, bool has_own_proc);

}  // namespace podium
