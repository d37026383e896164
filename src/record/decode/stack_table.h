#pragma once

#include <unordered_map>

#include "base/bytes.h"
#include "format/messages.h"
#include "stacks/cubin_lines.h"
#include "stacks/host_symbols.h"
#include "stacks/ptx_lines.h"

namespace igt {

// The stacks of one process. They stay as addresses until one is asked for.
class StackTable {
 public:
  explicit StackTable(HostSymbols& symbols) : symbols_(symbols) {}

  // Each throws where its message is impossible.
  void on_code(ByteReader record);
  void on_image(ByteReader record);
  void on_stack(ByteReader record);
  void add_code(const CodeMessage& message, std::string_view text);

  // Innermost first, where functions were inlined.
  std::vector<SourceFrame> frames_at(const RawFrame& frame);

  // Native and Python frames as one stack, innermost first.
  std::vector<SourceFrame> frames_of(const std::vector<RawFrame>& raw);

  // Without the frames of the GPU API itself. Empty for an id that is not known.
  Stack resolve(uint32_t id);

  // Where the innermost frame is on the GPU: its function, and the offset in that.
  std::optional<std::pair<std::string, uint64_t>> instruction_of(uint32_t id) const;

  // The same where that was checked inline: its line in the PTX. Otherwise 0.
  uint32_t ptx_line_of(uint32_t id) const;

  // For a list of instructions, and not of callers: the frames of each.
  std::vector<std::vector<SourceFrame>> each_instruction_of(uint32_t id);

 private:
  struct Code {
    CodeMessage message;
    std::string name;
  };
  struct Image {
    std::string bytes;
    std::unique_ptr<CubinLines> lines;
    std::unique_ptr<PtxLines> ptx_lines;
  };

  const Code* innermost_of(uint32_t id, CodeMessage::Kind kind) const;

  HostSymbols& symbols_;
  std::unordered_map<uint32_t, Code> codes_;
  std::unordered_map<uint32_t, Image> images_;
  std::unordered_map<uint32_t, std::vector<RawFrame>> stacks_;
  size_t text_bytes_ = 0;
};

}  // namespace igt
