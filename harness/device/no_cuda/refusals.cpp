// Takes the place of the CUDA files in a build without the toolkit.
#include "base/error.h"
#include "device/device.h"
#include "device/port.h"

namespace podium {
namespace {

constexpr const char* kReason =
    "this podium was built without CUDA; install the CUDA toolkit, put nvcc on PATH and build "
    "again";

}  // namespace

std::unique_ptr<Device> open_cuda(int) { throw JudgeError("{}", kReason); }

std::unique_ptr<Port> open_cuda_port(int, int, size_t) { throw JudgeError("{}", kReason); }

}  // namespace podium
