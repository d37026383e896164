#pragma once

#include <deque>
#include <functional>
#include <map>
#include <unordered_map>

#include "format/catalog.h"

namespace igt {

// Finds work whose duration cannot be true, since its stream and its process went on without it.
// Drivers write such records when they misread a timestamp. Long work is held back until the
// events after it have shown which it is.
class DurationCheck {
 public:
  using Output = std::function<void(const Work&, bool is_impossible)>;

  DurationCheck(const Catalog& catalog, bool has_one_device, Output output)
      : catalog_(catalog), has_one_device_(has_one_device), output_(std::move(output)) {}

  // Each kind comes by its start. `launch_ns` is absent where the launch was not seen.
  void add(const Call& call);
  void add(const Work& work, std::optional<int64_t> launch_ns);
  void finish();

 private:
  struct Suspect {
    Work work;
    int64_t launch_ns;
    int64_t overtaken = 0;  // by later launches on its stream that ended before it
  };
  struct Wait {
    int64_t start_ns, end_ns;
  };

  bool is_impossible(const Suspect& suspect) const;
  void release(const Suspect& suspect) { output_(suspect.work, is_impossible(suspect)); }

  const Catalog& catalog_;
  const bool has_one_device_;
  const Output output_;
  std::map<std::array<uint32_t, 4>, std::vector<Suspect>> held_;  // by stream
  std::unordered_map<uint32_t, std::deque<Wait>> device_waits_;   // by process
};

}  // namespace igt
