#pragma once

#include "model/recording.h"
#include "stacks/host_symbols.h"

namespace igt {

// Puts stacks into a recording, with short names, and with PyTorch's operators marked.
class FrameIds {
 public:
  explicit FrameIds(Recording& recording) : recording_(recording) {}

  // That of the innermost frame, which comes first.
  uint32_t id_of(std::vector<SourceFrame> frames);

  HostSymbols symbols;

 private:
  struct Named {
    NameId name = 0;
    Frame::Kind kind = Frame::kNative;
    bool is_noise = false;
  };

  const Named& named(const SourceFrame& frame);
  std::string operator_in(const std::string& function, const std::string& library);
  NameId text_id(std::string_view text);

  Recording& recording_;
  std::unordered_map<std::string, Named> functions_;
  std::map<std::string, std::map<std::string, std::string>> operators_;  // by library and class
};

// The operators among a library's constants, by the names of their classes: "add_" by
// "add__Tensor".
std::map<std::string, std::string> operator_names_in(std::string_view constants);

}  // namespace igt
