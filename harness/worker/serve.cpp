#include "worker/serve.h"

#include <sys/socket.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <vector>

#include "base/error.h"
#include "device/port.h"
#include "device/protocol.h"

namespace podium {
namespace {

template <class Message>
bool receive(Message& message) {
  ssize_t count = 0;
  while ((count = recv(kChannelFd, &message, sizeof message, 0)) < 0 && errno == EINTR) {
  }
  return count == sizeof message;
}

class Worker {
 public:
  [[noreturn]] void serve(const std::string& address, size_t arena_bytes, PodiumLoader loader) {
    try {
      port_ = address == "cpu"
                  ? open_cpu_port(kArenaFd, arena_bytes)
                  : open_cuda_port(std::stoi(address.substr(5)), kArenaFd, arena_bytes);
      send(Stage::kFinished);
      for (Request request{}; receive(request); send(Stage::kFinished)) {
        reply_.number = request.number;
        switch (request.order) {
          case Order::kNullCall: call(false, [] {}); break;
          case Order::kLoad: load(loader); break;
          case Order::kSetUp: set_up(); break;
          case Order::kWarmUp:
          case Order::kCall:
            call(request.order == Order::kWarmUp, [&] { require_ok(entry_->run(&call_)); });
            break;
        }
      }
    } catch (const std::exception& error) {
      std::snprintf(reply_.message, sizeof reply_.message, "%s", error.what());
      send(Stage::kFailed);
    }
    _exit(0);  // Destructors could wait for a stream that waits for the gate.
  }

 private:
  void send(Stage stage) {
    if (stage != Stage::kArmed) std::fflush(nullptr);
    reply_.stage = stage;
    for (size_t i = 0; i < tensors_.size(); ++i) {
      reply_.offsets[i] = static_cast<std::byte*>(tensors_[i].data) - port_->arena();
      std::memcpy(reply_.strides[i], tensors_[i].strides, sizeof reply_.strides[i]);
    }
    while (::send(kChannelFd, &reply_, sizeof reply_, MSG_NOSIGNAL) < 0 && errno == EINTR) {
    }
  }

  void require_ok(int32_t status) {
    if (status == PODIUM_OK) return;
    send(status == PODIUM_OUT_OF_MEMORY ? Stage::kOutOfMemory : Stage::kFailed);
    _exit(0);
  }

  void load(PodiumLoader loader) {
    entry_ = loader(port_->arena(), reply_.message);
    if (entry_ == nullptr) require_ok(PODIUM_FAILED);
    if (entry_->run == nullptr) throw JudgeError("the entry has no run function");
  }

  void set_up() {
    if (!tensors_.empty() && entry_->teardown != nullptr) entry_->teardown(&call_);
    if (!receive(case_)) _exit(0);
    tensors_.clear();
    for (int i = 0; i < case_.tensor_count; ++i) {
      PodiumTensor& tensor = tensors_.emplace_back(case_.tensors[i].view);
      tensor.name = case_.tensors[i].name;
      tensor.data = port_->arena() + case_.tensors[i].offset;
    }
    params_.clear();
    for (int i = 0; i < case_.param_count; ++i) {
      params_.push_back({case_.params[i].name, case_.params[i].value});
    }
    call_ = {{PODIUM_ABI_MAJOR, PODIUM_ABI_MINOR},
             tensors_.data(),
             params_.data(),
             case_.tensor_count,
             case_.param_count,
             nullptr,  // On a GPU this is the legacy default stream, which the gate is on.
             nullptr,
             reply_.message};
    if (entry_->setup != nullptr) require_ok(entry_->setup(&call_));
    port_->drain();
  }

  void call(bool measure, const std::function<void()>& work) {
    reply_.events_us = port_->run_call(reply_.number, measure, work, [&] { send(Stage::kArmed); });
  }

  std::unique_ptr<Port> port_;
  const PodiumEntry* entry_ = nullptr;
  CaseMessage case_{};
  std::vector<PodiumTensor> tensors_;
  std::vector<PodiumParam> params_;
  PodiumCall call_{};
  Reply reply_{};
};

}  // namespace
}  // namespace podium

void podium_serve(const char* address, size_t arena_bytes, PodiumLoader load) {
  podium::Worker().serve(address, arena_bytes, load);
}
