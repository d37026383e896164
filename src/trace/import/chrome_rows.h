#pragma once

#include <map>
#include <variant>

#include "trace/import/builder.h"
#include "trace/import/chrome_event.h"

namespace igt {

// Turns the events of a Chrome-format trace into rows.
class ChromeRows {
 public:
  explicit ChromeRows(ImportedTrace& trace) : trace_(trace) {}

  void add(const ChromeEvent& event);

  // Ends what was begun and never ended.
  void finish();

  // By the file's own numbers.
  const std::map<int64_t, Device*>& devices() const { return devices_; }

  Api api() const { return api_; }
  bool is_from_pytorch() const { return has_operators_; }

 private:
  enum class Role : uint8_t { kKernel, kCopy, kMemset, kCall, kRange, kIgnored };
  using Row = std::variant<std::monostate, Work, Call, Range>;

  // What is known of an event from its name alone.
  struct Named {
    uint32_t name = 0;
    Api api = Api::kNone;
    Category category = Category::kOther;
    Direction direction = Direction::kNone;
    MemoryKind source = MemoryKind::kUnknown, target = MemoryKind::kUnknown;
  };

  Role role_of(const ChromeEvent& event);
  Named learn(Role role, const JsonToken& name);
  Named named(Role role, const JsonToken& name);
  Row row_of(const ChromeEvent& event, int64_t start_ns);
  Work work_of(const ChromeEvent& event, Role role);
  uint32_t process_of(const ChromeEvent& event);
  void add(Row row, int64_t duration_ns);
  void begin(const std::string& track, const Row& row);
  void end(const std::string& track, int64_t time_ns);
  void add_counters(const ChromeEvent& event, int64_t time_ns);
  void add_metadata(const ChromeEvent& event);

  ImportedTrace& trace_;
  std::array<std::unordered_map<std::string_view, Named>, 5> names_;  // by role and raw text
  std::deque<std::string> raw_names_;
  size_t raw_name_bytes_ = 0;
  std::map<int64_t, Device*> devices_;
  std::map<uint32_t, std::string> process_names_;
  std::map<std::string, std::vector<Row>> begun_;
  size_t begun_count_ = 0;
  Api api_ = Api::kNone;
  bool has_operators_ = false;
};

}  // namespace igt
