#pragma once

#include <utility>

#include "base/clock.h"
#include "format/messages.h"
#include "stacks/python_reader.h"
#include "stacks/unwinder.h"

namespace igt {

// Gives ids to the files and Python functions that samples name, and keeps those not handed on.
class CodeIds {
 public:
  using Added = std::vector<std::pair<CodeMessage, std::string>>;

  uint32_t id_of(CodeMessage::Kind kind, const std::string& text);
  Added take_added() { return std::exchange(added_, {}); }

 private:
  std::unordered_map<std::string, uint32_t> ids_;
  Added added_;
};

// Reads the stacks of one process from outside, while it runs on.
class SampledProcess {
 public:
  SampledProcess(pid_t pid, CodeFiles& images, CodeIds& codes);

  // Both add frames, innermost first.
  void add_native(const Registers& registers, std::string_view top, std::vector<RawFrame>& frames);
  void add_python(uint32_t thread, std::vector<RawFrame>& frames);

  // Call when threads may have come or gone.
  void find_python_threads();
  bool runs_python(uint32_t thread) const { return python_states_.count(thread) != 0; }

  bool has_unreadable_python() const { return runtime_ != 0 && !python_; }

 private:
  AddressSpace space_;
  CodeIds& codes_;
  Period refresh_period_{200 * kMillisecond};
  std::optional<PythonReader> python_;
  uint64_t runtime_ = 0;
  std::map<uint32_t, uint64_t> python_states_;
  std::map<uint32_t, std::vector<PythonPlace>> last_places_;  // by thread
  std::map<std::tuple<uint64_t, uint64_t, int64_t>, RawFrame> described_;
};

}  // namespace igt
