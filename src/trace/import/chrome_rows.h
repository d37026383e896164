#pragma once

#include <map>
#include <variant>

#include "model/operation_ids.h"
#include "trace/import/chrome_layout.h"

namespace igt {

// Turns the events of a Chrome-format trace into rows.
class ChromeRows {
 public:
  explicit ChromeRows(ImportedTrace& trace) : trace_(trace), layout_(trace) {}

  void add(const ChromeEvent& event);

  // Ends what was begun and never ended.
  void finish();

  // By the file's own numbers. One that has none is -1.
  const std::map<int64_t, Device*>& devices() const { return devices_; }

  Api api() const { return api_; }
  bool is_from_pytorch() const { return layout_.is_from_pytorch(); }

 private:
  using Role = ChromeLayout::Role;
  using Row = std::variant<std::monostate, Work, Call, Range>;

  // What is known of an event from its name alone.
  struct Named {
    NameId name = 0;
    Api api = Api::kNone;
    Category category = Category::kOther;
    Direction direction = Direction::kNone;
    MemoryKind source = MemoryKind::kUnknown, target = MemoryKind::kUnknown;
  };

  Named learn(Role role, const JsonToken& name);
  Named named(Role role, const JsonToken& name);
  Row row_of(const ChromeEvent& event, int64_t start_ns);
  Work work_of(const ChromeEvent& event, const ChromeLayout::Place& place);
  void describe_operation(const ChromeEvent& event, Range& range);
  uint32_t launch_in_range(std::string_view tag);
  uint32_t process_of(const ChromeEvent& event);
  void add(Row row, int64_t duration_ns);
  void begin(const std::string& track, const Row& row);
  void end(const std::string& track, int64_t time_ns);
  void add_counters(const ChromeEvent& event, int64_t time_ns);

  ImportedTrace& trace_;
  ChromeLayout layout_;
  std::array<std::unordered_map<std::string_view, Named>, 5> names_;  // by role and raw text
  std::deque<std::string> raw_names_;
  size_t raw_name_bytes_ = 0;
  std::map<int64_t, Device*> devices_;
  std::map<std::string, std::vector<Row>> begun_;
  size_t begun_count_ = 0;
  std::unordered_map<size_t, Range> tagged_;  // by the tag's hash
  OperationIds operations_{trace_.recording()};
  std::unordered_map<uint64_t, NameId> inputs_;  // by the hash of their text in the file
  std::unordered_map<uint64_t, FrameId> jax_names_;
  uint32_t implied_launches_ = 0;
  Api api_ = Api::kNone;
};

}  // namespace igt
