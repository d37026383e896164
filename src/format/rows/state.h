// What events refer to, and what holds for a whole recording.
#pragma once

#include <algorithm>
#include "format/rows/row.h"
#include "gpu/apis.h"
#include "gpu/device/occupancy.h"

namespace igt {

struct Name {
  static constexpr uint16_t kKind = 32;
  static constexpr RowRole kRole = RowRole::kState;
  static constexpr const char* kTable = nullptr;
  NameId id{};
  std::string text;
  std::string symbol;  // the mangled name, where there is one

  bool is_possible() const { return id > 0 && id < kIdLimit; }

  template <class Visit>
  static void columns(Visit visit) {
    IGT_DELTA(1, id);
    IGT_COLUMN(2, text);
    IGT_COLUMN(3, symbol);
  }
};

// A path of nested ranges: the path of `parent`, then one more. Parents have smaller ids.
struct Scope {
  static constexpr uint16_t kKind = 33;
  static constexpr RowRole kRole = RowRole::kState;
  static constexpr const char* kTable = "scopes";
  static constexpr uint32_t kDepthLimit = 128;
  ScopeId id{}, parent{};
  NameId name{}, domain{};

  bool is_possible() const { return parent < id && id < kIdLimit; }

  template <class Visit>
  static void columns(Visit visit) {
    IGT_DELTA(1, id);
    IGT_COLUMN(2, parent);
    IGT_COLUMN(3, name);
    IGT_COLUMN(4, domain);
  }
};

enum class Ending : uint8_t { kUnknown, kClean, kAbrupt, kSurvived, kLast = kSurvived };
inline Words words_of(Ending /*type*/) { return {nullptr, "clean", "abrupt", "survived"}; }

// One program image: a process that calls exec becomes another, with the same pid.
struct Process {
  static constexpr uint16_t kKind = 34;
  static constexpr RowRole kRole = RowRole::kState;
  static constexpr const char* kTable = "processes";
  ProcessId id{};
  uint32_t pid = 0, parent_pid = 0;
  Ending ending = Ending::kUnknown;
  std::string command;
  uint32_t rank = 0, ranks = 0;  // its place in a parallel job, and the job's size; 0 for none
  std::string host = {};         // only where a trace has those of several

  bool is_possible() const { return id > 0 && id < kIdLimit; }

  bool lacks(std::string_view column) const {
    return ranks == 0 && (column == "rank" || column == "ranks");
  }

  template <class Visit>
  static void columns(Visit visit) {
    IGT_DELTA(1, id);
    IGT_COLUMN(2, pid);
    IGT_COLUMN(3, parent_pid);
    IGT_COLUMN(4, ending);
    IGT_COLUMN(5, command);
    IGT_COLUMN(6, rank);
    IGT_COLUMN(7, ranks);
    IGT_COLUMN(8, host);
  }
};

// A device as one API sees it, with one clock, shared by the processes that use it.
struct Device {
  static constexpr uint16_t kKind = 35;
  static constexpr RowRole kRole = RowRole::kState;
  static constexpr const char* kTable = "devices";
  DeviceId id{};
  Api api = Api::kNone;
  std::string name, uuid;
  DeviceLimits limits{};
  uint32_t capability = 0;       // 90 for NVIDIA's 9.0; 0 where it is not known
  uint32_t number = 0;           // one more than the API's own, in the first process that used it
  uint32_t rank = 0, ranks = 0;  // of the first rank that used it

  bool is_possible() const {
    return id > 0 && id < kIdLimit && std::max(name.size(), uuid.size()) <= kDeviceTextLimit;
  }

  bool lacks(std::string_view column) const {
    if (column == "rank" || column == "ranks") return ranks == 0;
    return limits.warps == 0 && (column == "warps" || column == "blocks" || column == "registers" ||
                                 column == "shared_bytes" || column == "reserved_shared_bytes");
  }

  template <class Visit>
  static void columns(Visit visit) {
    IGT_DELTA(1, id);
    IGT_COLUMN(2, api);
    IGT_COLUMN(3, name);
    IGT_COLUMN(4, uuid);
    IGT_OPTIONAL(5, limits.multiprocessors);
    IGT_COLUMN(6, limits.warps);
    IGT_COLUMN(7, limits.blocks);
    IGT_COLUMN(8, limits.registers);
    IGT_COLUMN(9, limits.shared_bytes);
    IGT_COLUMN(10, limits.reserved_shared_bytes);
    IGT_OPTIONAL(11, capability);
    IGT_OPTIONAL(12, number);
    IGT_COLUMN(13, rank);
    IGT_COLUMN(14, ranks);
  }
};

// One moment on the host's clock and on a device's. Device 0 stands for the calendar clock.
// A device with no pairs keeps the host's time.
struct ClockPair {
  static constexpr uint16_t kKind = 36;
  static constexpr RowRole kRole = RowRole::kState;
  static constexpr const char* kTable = nullptr;
  int64_t host_ns = 0, source_ns = 0;
  DeviceId device{};

  bool is_possible() const { return valid_time(host_ns) && valid_time(source_ns); }

  template <class Visit>
  static void columns(Visit visit) {
    IGT_DELTA(1, host_ns);
    IGT_DELTA(2, source_ns);
    IGT_COLUMN(3, device);
  }
};

// format/facts.h lists them.
struct Fact {
  static constexpr uint16_t kKind = 37;
  static constexpr RowRole kRole = RowRole::kState;
  static constexpr const char* kTable = "facts";
  std::string key, value;

  template <class Visit>
  static void columns(Visit visit) {
    IGT_COLUMN(1, key);
    IGT_COLUMN(2, value);
  }
};

// A running total of something that went wrong; see losses.h.
struct Tally {
  static constexpr uint16_t kKind = 38;
  static constexpr RowRole kRole = RowRole::kState;
  static constexpr const char* kTable = "tallies";
  std::string name;
  int64_t count = 0;
  uint8_t is_loss = 0;

  bool is_possible() const { return count >= 0; }

  template <class Visit>
  static void columns(Visit visit) {
    IGT_COLUMN(1, name);
    IGT_COLUMN(2, count);
    IGT_COLUMN(3, is_loss);
  }
};

// A warning for the report.
struct Note {
  static constexpr uint16_t kKind = 39;
  static constexpr RowRole kRole = RowRole::kState;
  static constexpr const char* kTable = "warnings";
  std::string text;

  template <class Visit>
  static void columns(Visit visit) {
    IGT_COLUMN(1, text);
  }
};

// One run of the program; --repeat makes several, with ids from 1.
struct Run {
  static constexpr uint16_t kKind = 40;
  static constexpr RowRole kRole = RowRole::kState;
  static constexpr const char* kTable = "runs";
  enum Ended : uint8_t { kNotEnded, kEnded, kEndedUnseen };  // the last has no exit status
  int64_t start_ns = 0, duration_ns = 0;
  uint32_t id = 0, pid = 0, exit_status = 0;
  uint8_t ended = 0;

  bool is_possible() const { return id > 0 && id < kIdLimit; }

  bool lacks(std::string_view column) const {
    return ended != kEnded && (column == "pid" || column == "exit_status");
  }

  template <class Visit>
  static void columns(Visit visit) {
    IGT_DELTA(1, start_ns);
    IGT_COLUMN(2, duration_ns);
    IGT_DELTA(3, id);
    IGT_COLUMN(4, pid);
    IGT_COLUMN(5, exit_status);
    IGT_COLUMN(6, ended);
  }
};

// The last chunk of a whole file, with what recording cost in igt's own process.
struct End {
  static constexpr uint16_t kKind = 41;
  static constexpr RowRole kRole = RowRole::kState;
  static constexpr const char* kTable = "overhead";
  int64_t cpu_ns = 0, peak_memory_bytes = 0;

  bool is_possible() const { return cpu_ns >= 0 && peak_memory_bytes >= 0; }

  template <class Visit>
  static void columns(Visit visit) {
    IGT_COLUMN(1, cpu_ns);
    IGT_COLUMN(2, peak_memory_bytes);
  }
};

// The first chunk of a segment.
struct Segment {
  static constexpr uint16_t kKind = 42;
  static constexpr RowRole kRole = RowRole::kState;
  static constexpr const char* kTable = nullptr;
  uint32_t number = 0;

  template <class Visit>
  static void columns(Visit visit) {
    IGT_COLUMN(1, number);
  }
};

// Why a device gave no value for a metric, or for any where `metric` is empty.
struct Absence {
  static constexpr uint16_t kKind = 43;
  static constexpr RowRole kRole = RowRole::kState;
  static constexpr const char* kTable = "absences";
  DeviceId device{};  // 0: all of them
  std::string metric, cause, fix;
  uint8_t warns = 0;

  template <class Visit>
  static void columns(Visit visit) {
    IGT_COLUMN(1, device);
    IGT_COLUMN(2, metric);
    IGT_COLUMN(3, cause);
    IGT_COLUMN(4, fix);
    IGT_COLUMN(5, warns);
  }
};

// A stack of the host: that of `parent`, then one more frame. Parents have smaller ids.
struct Frame {
  static constexpr uint16_t kKind = 44;
  static constexpr RowRole kRole = RowRole::kState;
  static constexpr const char* kTable = "frames";
  static constexpr uint32_t kDepthLimit = 256;
  enum Kind : uint8_t {
    kNative,
    kPython,
    kOperator,  // one of PyTorch's
    kApiCall,   // the function of a GPU API that its parent called
    kPhase,     // these two and operators make up a Work's operation
    kModule
  };
  FrameId id{}, parent{};
  NameId name{}, file{};
  uint32_t line = 0;
  NameId library{};
  Kind kind = kNative;
  uint64_t offset = 0;  // in the library; only igt mem stores it
  NameId inputs{};      // of an operator, as format/operator_inputs.h writes them

  bool is_possible() const { return parent < id && id < kIdLimit; }

  template <class Visit>
  static void columns(Visit visit) {
    IGT_DELTA(1, id);
    IGT_COLUMN(2, parent);
    IGT_COLUMN(3, name);
    IGT_COLUMN(4, file);
    IGT_OPTIONAL(5, line);
    IGT_COLUMN(6, library);
    IGT_COLUMN(7, kind);
    IGT_OPTIONAL(8, offset);
    IGT_COLUMN(9, inputs);
  }
};
inline Words words_of(Frame::Kind /*type*/) {
  return {"native", "python", "operator", "api_call", "phase", "module"};
}

// A stretch in which the program ran and nothing that it launched was recorded.
struct Pause {
  static constexpr uint16_t kKind = 45;
  static constexpr RowRole kRole = RowRole::kState;
  static constexpr const char* kTable = "pauses";
  int64_t start_ns = 0, duration_ns = 0;

  template <class Visit>
  static void columns(Visit visit) {
    IGT_DELTA(1, start_ns);
    IGT_COLUMN(2, duration_ns);
  }
};

}  // namespace igt
