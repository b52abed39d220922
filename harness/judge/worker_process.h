// A worker as the judge sees it: a process that takes orders, under a time limit, and is not
// trusted.
#pragma once

#include "base/paths.h"
#include "base/stopwatch.h"
#include "device/device.h"
#include "judge/worker_program.h"
#include "model/verdict.h"
#include "sandbox/child.h"

namespace podium {

class WorkerProcess final : public Peer {
 public:
  // Starts a worker with an arena of its own. No entry code runs yet, so a failure is a JudgeError.
  WorkerProcess(const Paths& paths, Device& device, const WorkerProgram& program);

  std::byte* arena() const { return arena_.memory.get(); }

  // Sends an order that must be finished within the limit, and returns its number.
  uint32_t order(Order order, double time_limit_s, const CaseMessage* details = nullptr);

  Wait wait_for(Stage stage, double seconds) override;
  void freeze() override { child_.freeze(); }
  void thaw() override { child_.thaw(); }

  // Why it is gone, once wait_for has said so.
  const Fault& fault() const { return *fault_; }
  const Reply& last_reply() const { return reply_; }
  std::string take_output() { return child_.take_output(); }

 private:
  struct Channel {
    Channel();
    UniqueFd ours, theirs;
  };

  void read_reply();
  void end_with(Verdict verdict, std::string message);
  void note_death();

  TempFolder folder_;
  Arena arena_;
  Channel channel_;
  Child child_;
  uint32_t number_ = 0;
  Stage stage_ = Stage::kRequested;
  Stopwatch since_order_;
  double time_limit_s_;
  Reply reply_{};
  std::optional<Fault> fault_;
};

}  // namespace podium
