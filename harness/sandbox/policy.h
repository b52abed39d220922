// What the judge and podium-jail agree on.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace podium {

inline constexpr std::string_view kNamespaces = "namespaces", kOtherUser = "other-user",
                                  kLandlock = "landlock", kSeccomp = "seccomp";
inline constexpr std::array kLayerNames = {kNamespaces, kOtherUser, kLandlock, kSeccomp};

inline constexpr int kMostTasks = 1024;  // Processes and threads.
inline constexpr uint64_t kScratchBytes = uint64_t{2} << 30, kScratchFiles = 100'000;

// The jail writes lines to this descriptor: "command PID", "reaper PID", or why it failed. The
// reaper is the first process of the PID namespace, whose end ends all others. Both are the judge's
// children.
inline constexpr int kJailReportFd = 9;

}  // namespace podium
