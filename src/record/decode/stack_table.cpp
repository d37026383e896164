#include "record/decode/stack_table.h"

#include "base/strings.h"
#include "stacks/tidying.h"

namespace igt {
namespace {

constexpr size_t kTextByteLimit = size_t{1} << 30;

}  // namespace

void StackTable::on_code(ByteReader record) {
  const auto message = record.read<CodeMessage>();
  text_bytes_ += record.rest().size() + sizeof(Code);
  if (text_bytes_ > kTextByteLimit) throw Error("too much code");
  add_code(message, record.rest());
}

void StackTable::add_code(const CodeMessage& message, std::string_view text) {
  codes_[message.id] = {message, std::string(text)};
}

void StackTable::on_image(ByteReader record) {
  const auto message = record.read<ImageMessage>();
  text_bytes_ += record.rest().size() + sizeof(Image);
  if (text_bytes_ > kTextByteLimit) throw Error("too much code");
  images_[message.id].bytes += record.rest();
}

void StackTable::on_stack(ByteReader record) {
  const uint32_t id = record.read<StackMessage>().id;
  std::vector<RawFrame> frames;
  while (!record.rest().empty()) frames.push_back(record.read<RawFrame>());
  if (id == 0 || id >= StackMessage::kIdLimit || frames.size() > StackMessage::kDepthLimit) {
    throw Error("impossible stack");
  }
  stacks_[id] = std::move(frames);
}

std::vector<SourceFrame> StackTable::frames_at(const RawFrame& frame) {
  const auto known = codes_.find(frame.code);
  if (known == codes_.end()) return {};
  const Code& code = known->second;
  const bool is_ptx = code.message.kind == CodeMessage::kPtx;
  if (is_ptx || code.message.kind == CodeMessage::kDevice) {
    Image& image = images_[code.message.image];
    auto texts = split(code.name, '\0');
    texts.resize(2);
    if (is_ptx && texts[1].empty()) {
      if (!image.ptx_lines) image.ptx_lines = std::make_unique<PtxLines>(image.bytes);
      return image.ptx_lines->frames_at(texts[0], frame.offset);
    }
    if (!image.lines) image.lines = std::make_unique<CubinLines>(std::move(image.bytes));
    return is_ptx ? image.lines->frames_at_ptx(texts[0], texts[1], frame.offset)
                  : image.lines->frames_at(code.name, frame.offset);
  }
  if (code.message.kind == CodeMessage::kPython) {
    auto texts = split(code.name, '\0');
    texts.resize(2);
    return {{texts[0], texts[1], static_cast<uint32_t>(frame.offset), "", 0, true}};
  }
  auto frames = symbols_.frames_at(code.name, frame.offset);
  if (code.message.kind == CodeMessage::kPoclKernel) tidy_pocl_frames(frames);
  return frames;
}

std::vector<SourceFrame> StackTable::frames_of(const std::vector<RawFrame>& raw) {
  std::vector<SourceFrame> frames;
  for (const RawFrame& each : raw) {
    for (SourceFrame& frame : frames_at(each)) frames.push_back(std::move(frame));
  }
  merge_python_frames(frames);
  return frames;
}

Stack StackTable::resolve(uint32_t id) {
  Stack stack;
  const auto known = stacks_.find(id);
  if (known == stacks_.end()) return stack;
  stack.frames = frames_of(known->second);
  if (!instruction_of(id) && ptx_line_of(id) == 0) drop_api_frames(stack);
  return stack;
}

std::vector<std::vector<SourceFrame>> StackTable::each_instruction_of(uint32_t id) {
  std::vector<std::vector<SourceFrame>> all;
  if (const auto known = stacks_.find(id); known != stacks_.end()) {
    for (const RawFrame& each : known->second) all.push_back(frames_at(each));
  }
  return all;
}

const StackTable::Code* StackTable::innermost_of(uint32_t id, CodeMessage::Kind kind) const {
  const auto stack = stacks_.find(id);
  if (stack == stacks_.end() || stack->second.empty()) return nullptr;
  const auto code = codes_.find(stack->second[0].code);
  return code != codes_.end() && code->second.message.kind == kind ? &code->second : nullptr;
}

std::optional<std::pair<std::string, uint64_t>> StackTable::instruction_of(uint32_t id) const {
  const Code* code = innermost_of(id, CodeMessage::kDevice);
  if (code == nullptr) return std::nullopt;
  return std::pair(code->name, stacks_.at(id)[0].offset);
}

uint32_t StackTable::ptx_line_of(uint32_t id) const {
  const bool is_ptx = innermost_of(id, CodeMessage::kPtx) != nullptr;
  return is_ptx ? static_cast<uint32_t>(stacks_.at(id)[0].offset) : 0;
}

}  // namespace igt
