#include "record/decode/operation_decoder.h"

#include "base/clock.h"
#include "base/saturate.h"
#include "format/validate.h"

namespace igt {
namespace {

constexpr size_t kGraphNodesKept = 1 << 21;
constexpr int64_t kPointNs = 500 * kMicrosecond;

}  // namespace

void OperationDecoder::on_operation(ByteReader record) {
  const auto message = record.read<OperationMessage>();
  require_possible(message.id < OperationMessage::kIdLimit &&
                   (message.kind == Frame::kOperator || message.kind == Frame::kPhase ||
                    message.kind == Frame::kModule));
  std::vector<std::string> texts = split(record.rest(), '\0');
  texts.resize(2);
  const FrameId parent = operation(message.parent, 0);
  operations_[message.id] =
      ids_.inside(parent, message.kind, ids_.text_id(texts[0]), ids_.text_id(texts[1]));
}

FrameId OperationDecoder::operation(uint32_t local, ScopeId scope) {
  if (local == 0) return is_wanted_ && scope != 0 ? ids_.of_scope(scope) : FrameId();
  const auto known = operations_.find(local);
  return known != operations_.end() ? known->second : FrameId();
}

void OperationDecoder::on_graph_node(const GraphNodeMessage& message) {
  if (nodes_.size() == kGraphNodesKept) nodes_.clear();
  if (message.original == 0) {
    const FrameId own = operation(message.operation, ranges_.scope_of(message.thread));
    if (own != 0) nodes_[message.node] = {own, message.opens};
  } else if (const auto original = nodes_.find(message.original); original != nodes_.end()) {
    const auto captured = original->second;
    nodes_[message.node] = captured;
  } else {
    nodes_.erase(message.node);
  }
}

void OperationDecoder::add_captured(Work& work) const {
  const auto node = nodes_.find(uint64_t{work.graph} << 32 | work.graph_node);
  if (node != nodes_.end()) std::tie(work.operation, work.opens) = node->second;
}

void OperationDecoder::add_point(DeviceId device, Level& level, int64_t to_ns) {
  const auto label = [&](const char* text) {
    return sender_.recording.name_id(Recording::NameKind::kLabel, text);
  };
  sender_.recording.add(CurvePoint{level.from_ns, to_ns - level.from_ns,
                                   Real::of(static_cast<double>(level.most_bytes)),
                                   label("tensor_memory"), label("bytes"), device});
  level.from_ns = to_ns;
  level.most_bytes = level.bytes;
}

void OperationDecoder::on_tensor(MemoryEvent event) {
  sender_.accept_times(event.start_ns, 0);
  event.process = sender_.process;
  event.device = sender_.device(event.device).id;
  event.kind = MemoryKind::kUnknown;  // it is a part of memory that is counted already
  event.allocator = event.error = 0;
  event.stack = event.stack != 0 ? sender_.stack(event.stack) : FrameId();
  event.operation = operation(event.operation, 0);
  require_possible(is_valid(event));
  Level& level = levels_.try_emplace(event.device, Level{event.start_ns}).first->second;
  // The ring has them in their true order, which must survive a sort by time.
  event.start_ns = std::max(event.start_ns, level.last_ns + 1);
  sender_.recording.add(event);
  if (event.start_ns - level.from_ns >= kPointNs) {
    if (event.start_ns - level.last_ns >= kPointNs && level.last_ns > level.from_ns)
      add_point(event.device, level, level.last_ns);
    add_point(event.device, level, event.start_ns);
  }
  level.last_ns = event.start_ns;
  if (event.action == MemoryAction::kAllocate) add_to(level.bytes, event.bytes);
  if (event.action == MemoryAction::kFree)
    level.bytes = std::max<int64_t>(level.bytes - event.bytes, 0);
  level.most_bytes = std::max(level.most_bytes, level.bytes);
}

void OperationDecoder::finish() {
  for (auto& [device, level] : levels_) add_point(device, level, level.last_ns + 1);
}

}  // namespace igt
