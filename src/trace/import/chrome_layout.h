#pragma once

#include <map>
#include <unordered_map>

#include "trace/import/builder.h"
#include "trace/import/chrome_event.h"

namespace igt {

// Chrome's format does not say which events ran on a device, and each profiler has its own layout.
// This knows those of PyTorch, its legacy profiler, XLA, TensorFlow 1 and ONNX Runtime.
class ChromeLayout {
 public:
  enum class Role : uint8_t { kKernel, kCopy, kMemset, kCall, kRange, kIgnored };

  static constexpr std::string_view kModulePrefix = "nn.Module: ";

  struct Place {
    Role role = Role::kIgnored;
    std::optional<uint32_t> device = {};  // of work, where the file numbers it
    uint32_t stream = 0;
    const char* function = nullptr;  // for a call that XLA names after the work that it launched
    // In layouts with no calls, work has the tag of the latest range that has it too.
    std::string_view tag = {};
    uint8_t range_flags = 0;  // those of ImportedOperations
  };

  explicit ChromeLayout(ImportedTrace& trace) : trace_(trace) {}

  void add_metadata(const ChromeEvent& event);
  Place place_of(const ChromeEvent& event);

  // Throws where the file has device events and none was understood.
  void finish();

  std::string process_name(uint32_t pid) const;
  bool is_from_xla() const { return is_from_xla_; }
  bool is_from_pytorch() const { return has_operators_; }

 private:
  enum class Kind : uint8_t {
    kUnknown,
    kXlaHost,
    kXlaGpu,
    kStream,      // TensorFlow 1 has a process for each
    kRestating,   // and some that list the same work again
    kScheduling,  // and one for the host's side of a GPU's operators
  };

  // What Chrome's format calls a process.
  struct Group {
    std::string name;
    Kind kind = Kind::kUnknown;
    DeviceId device = 0;
    uint32_t stream = 0;
    bool named_as_device = false, named_as_host = false;
    std::map<uint32_t, bool> is_stream;  // XLA's threads, by id
    int64_t unknown_events = 0;
    std::string example;  // the first of those
  };

  Group& group_of(const ChromeEvent& event);
  void name_group(Group& group, const std::string& name);
  std::optional<Place> by_category(const ChromeEvent& event);
  Place by_group(const ChromeEvent& event, Group& group);
  Place on_xla_gpu(const ChromeEvent& event, Group& group);
  Place work(Role role, std::optional<uint32_t> device, uint32_t stream, std::string_view tag = {});
  Place unread(const ChromeEvent& event);

  ImportedTrace& trace_;
  std::unordered_map<uint32_t, Group> groups_;
  Group past_cap_;
  size_t named_threads_ = 0;
  int64_t events_ = 0, unread_events_ = 0;
  std::string unread_example_;
  bool has_operators_ = false, has_work_ = false, implies_work_ = false, is_from_xla_ = false;
};

}  // namespace igt
