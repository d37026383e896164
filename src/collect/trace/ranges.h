#pragma once

#include <string_view>

#include "base/clock.h"
#include "collect/runtime/stream.h"

namespace igt {

// NVTX and igt_prof_begin keep separate stacks, so that neither pops the other's ranges.
constexpr uint64_t kNvtxStack = 0;
constexpr uint64_t kIgtStack = 1;

// The recorder pairs the events up, so it knows the open ranges of a process that is killed.
inline void send_range(Stream& stream, RangeAction action, uint64_t id, std::string_view domain,
                       std::string_view name, int64_t time_ns = now_ns()) {
  domain = domain.substr(0, 1000);
  const RangeMessage message{time_ns,
                             id,
                             stream.thread_id(),
                             static_cast<uint16_t>(domain.size()),
                             action,
                             static_cast<uint8_t>(stream.gate.is_open(time_ns))};
  stream.range_filter.on_event(message, domain, name);
  if (stream.ring.control().closed.load(std::memory_order_relaxed) != 0) return;
  stream.ring.write(Message::kRange, message, domain, name.substr(0, kTextLimit));
}

}  // namespace igt
