#include "collect/check/cuda/exact/device_state.h"

#include "collect/runtime/embedded.h"

IGT_EMBED_FILE(igt_patches);

namespace igt::mem {
namespace {

constexpr uint64_t kAlignment = uint64_t{1} << kTableAlignmentBits;
constexpr size_t kRetiredLimit = 64;

size_t bytes_for(size_t leaves) {
  size_t bytes = kAlignment;
  while (bytes < offsetof(Table, ranges) + leaves * kLeafSlots * sizeof(Range)) bytes *= 2;
  return bytes;
}

}  // namespace

const void* patch_code() { return igt_patches; }

bool DeviceState::succeeds(SanitizerResult result) {
  if (result == SANITIZER_SUCCESS) return true;
  checker_.withhold_verdict("igt could not set up its tables on the GPU: " + api_.text_of(result));
  return false;
}

bool DeviceState::set_up(StreamHandle stream) {
  void* state = nullptr;
  void* mailbox = nullptr;
  if (!succeeds(api_.allocate(context_, &state, sizeof(ContextState))) ||
      !succeeds(api_.allocate_host(context_, &mailbox, sizeof(Mailbox)))) {
    return false;
  }
  std::memset(mailbox, 0, sizeof(Mailbox));
  // Other streams will use it too, so it must be ready now.
  if (!succeeds(api_.fill(state, 0, sizeof(ContextState), stream)) || !succeeds(api_.wait(stream)))
    return false;
  state_ = static_cast<ContextState*>(state);
  mailbox_ = static_cast<Mailbox*>(mailbox);
  return true;
}

DeviceState::Room DeviceState::new_table(StreamHandle stream, size_t bytes) {
  // Past the limit, the oldest has most likely been done with. If not, the host sees that what it
  // reports is no fault.
  std::vector<Room>& used = retired_.size() > kRetiredLimit && spare_.empty() ? retired_ : spare_;
  const auto fitting =
      std::find_if(used.begin(), used.end(), [&](const Room& each) { return each.bytes == bytes; });
  Room made{nullptr, bytes};
  void* memory = nullptr;
  if (fitting != used.end()) {
    made = *fitting;
    memory = made.table;
    used.erase(fitting);
  } else {
    if (!succeeds(api_.allocate(context_, &memory, bytes))) return {};
    if (reinterpret_cast<uint64_t>(memory) % kAlignment != 0) {
      api_.free(context_, memory);
      size_t room = bytes + kAlignment;
      if (!succeeds(api_.allocate(context_, &memory, room))) return {};
      std::align(kAlignment, bytes, memory, room);
    }
  }
  Table* const table = made.table = static_cast<Table*>(memory);
  Table::Links links{state_, mailbox_};
  const bool ready = succeeds(api_.fill(table, 0, bytes, stream)) &&
                     succeeds(api_.upload(&table->links, &links, sizeof links, stream));
  return ready ? made : Room{};
}

bool DeviceState::send_zones(Copy& copy, StreamHandle stream) {
  std::vector<GraphZone> zones;
  {
    const auto registry = checker_.registry();
    if (std::exchange(copy.zones_as_of, registry->moment()) != registry->moment())
      zones = registry->graph_zones();
  }
  if (zones.empty()) return true;
  if (zones.size() > copy.zone_slots) {
    void* memory = nullptr;
    if (!succeeds(api_.allocate(context_, &memory, 2 * zones.size() * sizeof(GraphZone))))
      return false;
    copy.zones = static_cast<GraphZone*>(memory);
    copy.zone_slots = 2 * zones.size();
  }
  Table::Zones all{copy.zones, zones.size()};
  return succeeds(
             api_.upload(copy.zones, zones.data(), zones.size() * sizeof(GraphZone), stream)) &&
         succeeds(api_.upload(&copy.table->zones, &all, sizeof all, stream));
}

bool DeviceState::send_node(Copy& copy, const GraphNode& node, StreamHandle stream) {
  const auto slot = static_cast<uint32_t>(node.grid % kNodeSlots);
  GraphNode& sent = copy.nodes[slot];
  if (std::memcmp(&sent, &node, sizeof node) == 0) return true;
  sent = node;
  return succeeds(api_.upload(&copy.table->nodes[slot], &sent, sizeof sent, stream));
}

uint64_t DeviceState::table_for(StreamHandle stream, bool whole_pools,
                                const std::optional<GraphNode>& node) {
  const std::lock_guard lock(mutex_);
  if (state_ == nullptr && !set_up(stream)) return 0;
  Copy& copy = copies_[{stream, whole_pools}];
  RangeTable::Changes changes;
  size_t bytes = 0;
  {
    const auto registry = checker_.registry();
    const RangeTable& ranges = whole_pools ? registry->coarse() : registry->fine();
    if (!ranges.overflows()) {
      bytes = bytes_for(ranges.leaves());
      if (bytes > copy.bytes) copy.version = 0;
      changes = ranges.changes_since(copy.version);
    }
  }
  if (bytes == 0) {
    checker_.withhold_verdict(
        "A process had over a million live allocations. --check guard has no such limit");
    return 0;
  }
  if (bytes > copy.bytes) {
    if (copy.table != nullptr) retired_.push_back(copy);
    static_cast<Room&>(copy) = new_table(stream, bytes);
    if (copy.table == nullptr) return 0;
    copy.zones_as_of = 0;
    copy.nodes.clear();
  }
  bool sent = changes.directory.empty() ||
              succeeds(api_.upload(copy.table->directory, changes.directory.data(),
                                   changes.directory.size() * sizeof(DirectoryEntry), stream));
  for (auto& [leaf, ranges] : changes.leaves) {
    sent = sent && succeeds(api_.upload(&copy.table->ranges[leaf * kLeafSlots], ranges.data(),
                                        sizeof ranges, stream));
  }
  if (node) sent = sent && send_zones(copy, stream) && send_node(copy, *node, stream);
  if (!sent) copy.version = 0;
  return sent ? reinterpret_cast<uint64_t>(copy.table) : 0;
}

void DeviceState::stream_ended(StreamHandle stream) {
  const std::lock_guard lock(mutex_);
  for (const bool whole_pools : {false, true}) {
    const auto copy = copies_.extract({stream, whole_pools});
    if (copy && copy.mapped().table != nullptr) retired_.push_back(copy.mapped());
  }
}

void DeviceState::context_was_idle() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  spare_.insert(spare_.end(), retired_.begin(), retired_.end());
  retired_.clear();
}

}  // namespace igt::mem
