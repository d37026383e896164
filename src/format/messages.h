// What a collector and the recorder say to each other. Both come from one build, so unlike the
// file none of this needs to stay compatible: kProtocolVersion only catches a mixed install.
#pragma once

#include <array>
#include <cstdint>

#include "format/rows.h"

namespace igt {

constexpr uint32_t kProtocolVersion = 1;

// Set by igt for the program. The session is "<socket name>:<token>".
constexpr const char* kSessionVariable = "IGT_SESSION";
constexpr const char* kCollectorVariable = "IGT_SESSION_COLLECTOR";
constexpr const char* kCuptiVariable = "IGT_SESSION_CUPTI";

constexpr size_t kTextLimit = 60'000;              // longer names are cut
constexpr int64_t kFlushIntervalNs = 250'000'000;  // of the collector, and of the recorder

// ---- Over the socket: one request, answered with one descriptor ---------------------------------

enum class RequestKind : uint32_t {
  kRing,    // answered with the ring
  kExport,  // answered with a file that holds the summary so far
};

struct Request {
  uint32_t version = kProtocolVersion;
  RequestKind kind = RequestKind::kRing;
  std::array<char, 32> token{};
  std::array<char, 16> extension{};  // picks an export's format
};

// ---- In the control page ------------------------------------------------------------------------

struct CollectSettings {
  int64_t window_start_ns = 0;
  int64_t window_end_ns = INT64_MAX;
  bool only_marked = false;  // --inject
  bool all_work = true;
  bool default_calls = true;
  bool all_calls = false;
  std::array<char, 2048> call_patterns{};  // globs, with commas between
};

// ---- In the ring: a struct, then text -----------------------------------------------------------

// Rows travel as they are, holding the collector's own ids for names and devices.
enum class Message : uint16_t {
  kWork = 1,
  kCall,
  kMemoryEvent,
  kFailedLaunch,
  kName,
  kDevice,
  kClockPair,
  kRange,
  kThreadName,
  kFact,
  kNote,
};

// Text: the name.
struct NameMessage {
  static constexpr uint32_t kIdLimit = 1 << 16;
  uint32_t id = 0;
};

// Text: the device's name.
struct DeviceMessage {
  static constexpr uint32_t kIdLimit = 1 << 10;
  uint32_t id = 0;
  uint32_t ordinal = 0;  // tells apart like devices that have no UUID
  Api api = Api::kNone;
  std::array<uint8_t, 16> uuid{};
};

enum class RangeAction : uint8_t { kPush, kPop, kStart, kEnd, kMark };

// Text: the domain, then the name.
struct RangeMessage {
  int64_t time_ns = 0;
  uint64_t id = 0;  // pairs a start with its end; for push and pop, tells NVTX's stack from igt's
  uint32_t thread = 0;
  uint16_t domain_bytes = 0;
  RangeAction action = RangeAction::kMark;
  uint8_t collecting = 0;
};

// Text: the thread's name.
struct ThreadNameMessage {
  uint32_t thread = 0;
};

// Text: the key, then the value.
struct FactMessage {
  uint32_t key_bytes = 0;
};

// Text: the warning.
struct NoteMessage {};

}  // namespace igt
