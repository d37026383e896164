#pragma once

#include <list>
#include <map>

#include "remote/link.h"
#include "remote/remote.h"

namespace igt::remote {

// A command as the other host is to run it, with the files that go there and come back. Making it
// opens the outputs, so a bad one is refused early.
class Job {
 public:
  Job(const std::string& tool, const RemoteOptions& options,
      const std::vector<std::string>& command, const OutputOptions& output, bool saves_trace);

  const Packet& start() const { return start_; }

  // The pieces of the input files, and then nothing. `rewind` starts them again.
  std::optional<Packet> next_input();
  void rewind() { input_ = 0, input_offset_ = 0; }

  // Throws where it cannot be written. False where nobody reads the program's output any more.
  bool take(const Packet& data);
  const std::map<std::string, int64_t>& received() const { return received_; }

  // Puts the files that came in their places, and returns the names of the traces among them.
  std::vector<std::string> finish();

 private:
  struct Target {
    OutputFile file;
    std::optional<Format> format;  // none for a trace
    Fd open = {};
  };

  std::string add_target(OutputFile file, std::optional<Format> format);
  Target& target_of(const std::string& name);

  Packet start_{Packet::kStart};
  std::vector<std::pair<std::string, Fd>> inputs_;
  size_t input_ = 0;
  uint64_t input_offset_ = 0;
  std::map<std::string, Target> targets_;
  std::map<std::string, int64_t> received_;
};

}  // namespace igt::remote
