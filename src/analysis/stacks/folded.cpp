#include "analysis/stacks/stack_report.h"
#include "base/error.h"
#include "base/unicode.h"

namespace igt {
namespace {

int64_t weigh(const StackTimes& times, StackWeight weight) {
  return weight == StackWeight::kGpu   ? times.gpu_ns
         : weight == StackWeight::kCpu ? times.running_ns
                                       : times.wall_ns();
}

void write_from(const StackNode& node, std::string& path, StackWeight weight,
                const std::function<void(std::string_view)>& sink) {
  if (const int64_t own_ns = weigh(node.own, weight); own_ns > 0)
    sink((path.empty() ? "[unknown]" : path) + " " + std::to_string(own_ns) + "\n");
  const size_t length = path.size();
  for (const auto& [place, child] : node.children) {
    if (weigh(child.total, weight) == 0) continue;
    std::string name = printable(place.shown());
    std::replace(name.begin(), name.end(), ';', ',');
    write_from(child, path.append(length > 0 ? ";" : "").append(name), weight, sink);
    path.resize(length);
  }
}

}  // namespace

void write_folded(const StackNode& root, StackWeight weight,
                  const std::function<void(std::string_view)>& sink) {
  if (weigh(root.total, weight) == 0) {
    throw weight == StackWeight::kGpu
        ? Error("the trace has no stacks of launches", "Record it with 'igt prof --stacks'.")
        : Error("the trace has no samples of the host", "Record it with 'igt prof --cpu'.");
  }
  std::string path;
  write_from(root, path, weight, sink);
}

}  // namespace igt
