// The worker for compiled entries:  podium-worker PLUGIN cpu|cuda:N ARENA_BYTES
#include <podium/tensor.h>

#include <cstdio>
#include <cstdlib>

#include "base/library.h"
#include "worker/serve.h"

int main(int argc, char** argv) {
  // Shows that it can start in the sandbox. Like a real worker, it runs no exit handlers.
  if (argc == 2 && std::string_view(argv[1]) == "--probe") std::_Exit(0);
  if (argc != 4) {
    std::fputs("podium-worker is started by podium, not by hand\n", stderr);
    return 2;
  }
  std::setvbuf(stdout, nullptr, _IOLBF, 0);  // So that a crash loses no line.
  static const char* const plugin = argv[1];
  podium_serve(argv[2], std::strtoull(argv[3], nullptr, 10), [](void*, char* message) {
    const PodiumEntry* entry = nullptr;
    podium::detail::guarded(
        message, [&] { entry = &podium::load_plugin<PodiumEntry>(plugin, "podium_entry"); });
    return entry;
  });
}
