#include "collect/check/cuda/inline/device_tables.h"

namespace igt::mem {
namespace {

constexpr size_t kLeafBytes = sizeof(RangeTable::Leaf);
constexpr size_t kTablesKept = 8;  // before one is taken from its stream

// The driver takes this much at once, with no wait for the stream.
bool upload(uint64_t to, const void* from, size_t bytes, CUstream stream) {
  constexpr size_t kPiece = 32 << 10;
  for (size_t done = 0; done < bytes; done += kPiece) {
    if (driver().upload(to + done, static_cast<const char*>(from) + done,
                        std::min(kPiece, bytes - done), stream) != CUDA_SUCCESS)
      return false;
  }
  return true;
}

}  // namespace

DeviceTables::DeviceTables() {
  if (driver().create_event(&last_use_, CU_EVENT_DISABLE_TIMING) == CUDA_SUCCESS)
    driver().allocate(&header_, sizeof(InlineTables) + sizeof(ptx::GraphState));
}

bool DeviceTables::update(Checker& checker, const RangeTable& (Registry::*table)() const,
                          Copy& copy, size_t place, CUstream stream) const {
  RangeTable::Changes changes;
  size_t leaves = 0;
  {
    const auto registry = checker.registry();
    const RangeTable& ranges = (*registry.*table)();
    if (ranges.overflows()) return false;
    leaves = ranges.leaves();
    if (leaves > copy.leaves) copy.version = 0;
    changes = ranges.changes_since(copy.version);
  }
  bool sent = true;
  // Earlier kernels may still read the smaller one, so that stays.
  if (leaves > copy.leaves) {
    leaves = std::max<size_t>(2 * leaves, 16);
    CUdeviceptr memory = 0;
    sent =
        driver().allocate(&memory, leaves * (kLeafBytes + sizeof(DirectoryEntry))) == CUDA_SUCCESS;
    copy.place = {memory + leaves * kLeafBytes, memory};
    sent = sent && upload(header_ + place, &copy.place, sizeof copy.place, stream);
    copy.leaves = sent ? leaves : 0;
  }
  sent = sent && upload(copy.place.directory, changes.directory.data(),
                        changes.directory.size() * sizeof(DirectoryEntry), stream);
  std::vector<RangeTable::Leaf> run;  // of neighbours, which go together
  for (size_t i = 0; sent && i < changes.leaves.size(); ++i) {
    const size_t next = changes.leaves[i].first + 1;
    run.push_back(changes.leaves[i].second);
    if (i + 1 < changes.leaves.size() && changes.leaves[i + 1].first == next) continue;
    sent = upload(copy.place.ranges + (next - run.size()) * kLeafBytes, run.data(),
                  run.size() * kLeafBytes, stream);
    run.clear();
  }
  if (!sent) copy.version = 0;
  return sent;
}

bool DeviceTables::update(Checker& checker, bool whole_pools, CUstream stream) {
  if (std::exchange(has_whole_pools_, whole_pools) != whole_pools)
    valid_.version = found_as_of_ = 0;
  if (!update(checker, whole_pools ? &Registry::coarse : &Registry::fine, valid_,
              offsetof(InlineTables, valid), stream) ||
      !update(checker, &Registry::owned, owned_, offsetof(InlineTables, owned), stream))
    return false;
  if (found_ == 0 || found_as_of_ == valid_.version) return true;
  if (driver().fill(found_, 0, sizeof(ptx::FoundBounds), stream) != CUDA_SUCCESS) return false;
  found_as_of_ = valid_.version;
  return true;
}

bool DeviceTables::serve(ptx::CheckArguments& check, bool looks_up) {
  if (looks_up && found_ == 0) driver().allocate(&found_, sizeof(ptx::FoundBounds));
  check.tables = header_;
  check.found = found_;
  return header_ != 0 && (found_ != 0 || !looks_up);
}

bool DeviceTables::set_graph_state(ptx::GraphState state, CUstream stream) {
  const auto write = [&](size_t place, uint32_t value) {
    return driver().write_word(stream, graph_state() + place, value, 0) == CUDA_SUCCESS;
  };
  const bool stays_fresh = !std::exchange(is_stale_, state.is_stale != 0) && !is_stale_;
  return write(offsetof(ptx::GraphState, launch), state.launch) &&
         (stays_fresh || write(offsetof(ptx::GraphState, is_stale), state.is_stale));
}

// Only a graph changes its stream while it is in use, and its launches wait for each other anyway.
void DeviceTables::before_use(CUstream stream, uint64_t stream_id) {
  if (std::exchange(last_stream_, stream_id) != stream_id)
    driver().stream_wait(stream, last_use_, 0);
}

void DeviceTables::after_use(CUstream stream) { driver().record_event(last_use_, stream); }

DeviceLog::DeviceLog() {
  CUdevice device = 0;
  driver().current_device(&device);
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    driver().device_attribute(&value, which, device);
    return value;
  };
  sm = static_cast<uint32_t>(10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                             attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
  driver().device_bytes(&device_bytes, device);
  processors = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  can_read_host = attribute(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS) != 0;
  const auto empty = std::make_unique<InlineLog>();
  empty->mailbox = mailbox_.on_device;
  empty->lowest_address = can_read_host ? 1 << 16 : uint64_t{1} << 32;
  CUdeviceptr memory = 0;
  if (mailbox_.result == CUDA_SUCCESS &&
      driver().create_stream(&stream_, CU_STREAM_NON_BLOCKING) == CUDA_SUCCESS &&
      driver().allocate(&memory, sizeof(InlineLog)) == CUDA_SUCCESS &&
      upload_now(memory, empty.get(), sizeof(InlineLog)))
    log_ = memory;
}

bool DeviceLog::upload_now(uint64_t to, const void* from, size_t bytes) const {
  return upload(to, from, bytes, stream_) && driver().wait_for_stream(stream_) == CUDA_SUCCESS;
}

uint64_t DeviceLog::allocate(size_t bytes, size_t zeros) const {
  CUdeviceptr memory = 0;
  if (driver().allocate(&memory, bytes) != CUDA_SUCCESS) return 0;
  const bool is_clear = zeros == 0 || (driver().fill(memory, 0, zeros, stream_) == CUDA_SUCCESS &&
                                       driver().wait_for_stream(stream_) == CUDA_SUCCESS);
  return is_clear ? memory : 0;
}

std::shared_ptr<DeviceTables> DeviceLog::tables_for(uint64_t stream_id) {
  const std::lock_guard lock(mutex_);
  auto found = std::find_if(tables_.begin(), tables_.end(), [&](const auto& each) {
    return stream_id != 0 && each.first == stream_id;
  });
  for (auto each = tables_.end();
       found == tables_.end() && tables_.size() >= kTablesKept && each != tables_.begin();) {
    --each;
    if (each->second.use_count() == 1 && each->second->is_idle()) found = each;
  }
  if (found == tables_.end()) found = tables_.emplace(found, 0, std::make_shared<DeviceTables>());
  found->first = stream_id;
  tables_.splice(tables_.begin(), tables_, found);
  return found->second;
}

}  // namespace igt::mem
