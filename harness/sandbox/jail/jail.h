// The steps by which podium-jail confines a command. Each throws std::system_error if it cannot.
#pragma once

#include <cerrno>
#include <filesystem>
#include <string>
#include <system_error>
#include <vector>

namespace podium::jail {

namespace fs = std::filesystem;

struct Files {
  fs::path folder;  // The working folder. It is a fresh, limited one unless it is among `write`.
  std::vector<fs::path> read, write;
};

inline void require(bool succeeded, const std::string& what) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), what);
}

// New mount, network and IPC namespaces for us, and a new PID namespace for our children.
void enter_namespaces();

// Moves to a root that holds only `files` and a /proc of the new PID namespace.
void change_root(const Files& files);

// Hands the writable files to the user "nobody", and becomes that user.
void become_other_user(const Files& files);

// Limits the number of processes and threads, counting this job's alone.
void limit_tasks();

void apply_landlock(const Files& files, bool has_own_root);

void apply_seccomp(bool has_own_root);

}  // namespace podium::jail
