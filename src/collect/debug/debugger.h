#pragma once

#include <unordered_map>

#include "collect/debug/object_list.h"
#include "collect/runtime/stream.h"

namespace igt::debug {

// One call of the program, as its API knows it.
class ApiCall {
 public:
  virtual ~ApiCall() = default;

  // Its kernel's symbol. Empty where that is not known.
  virtual std::string kernel_symbol() = 0;

  // Fills in the arguments, and once the call has returned, the result.
  virtual void describe(StoppedCall& stop) = 0;

  const char* function = nullptr;  // it lasts as long as the process
  bool launches_kernel = false;
  Order order = Order::kGo;  // igt's, before the call
};

// Holds a process's threads at the calls that 'igt debug' asks for. It only filters: igt decides
// whether a thread that reports to it stays.
class Debugger {
 public:
  explicit Debugger(Stream& stream);
  Debugger(const Debugger&) = delete;
  Debugger& operator=(const Debugger&) = delete;
  ~Debugger();

  // Null where the process is not being debugged, or igt has gone. The child of a fork gets its
  // own.
  static Debugger* get();

  void before(ApiCall& call);
  void after(ApiCall& call, bool failed);

  // With the stack of the calling thread.
  void add_object(ObjectList::Entry entry);

  ObjectList objects;

 private:
  struct Matches {
    bool before, after_failure;
  };

  void read_board();
  Matches matches_of(const char* function);
  bool matches_kernel(ApiCall& call);
  Order stop(ApiCall& call, bool returned, bool failed);
  Order obey(int line);

  Stream& stream_;
  const std::string session_;
  const Board* board_ = nullptr;
  std::atomic<bool> is_alone_ = false;

  std::mutex mutex_;  // for all below; never held while a thread is stopped
  uint32_t version_ = 0;
  std::vector<Trigger> triggers_;
  std::unordered_map<const char*, Matches> functions_;
  std::unordered_map<std::string, bool> kernels_;
};

}  // namespace igt::debug
