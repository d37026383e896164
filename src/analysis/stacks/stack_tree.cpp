#include "analysis/stacks/stack_tree.h"

#include "base/file.h"
#include "base/saturate.h"
#include "base/strings.h"
#include "stacks/installed_code.h"

namespace igt {
std::string StackPlace::shown() const {
  return brief() + (file.empty() ? "" : " (" + file_name(file) + ":" + std::to_string(line) + ")");
}

std::string StackPlace::brief() const {
  if (name.empty() && starts_with(library, "[")) return library;
  return !name.empty() ? name : "[" + (library.empty() ? "unknown" : file_name(library)) + "]";
}

int StackPlace::ownership() const {
  if (is_work || kind == Frame::kOperator) return 0;
  if (kind == Frame::kPython) return is_installed(file) ? 2 : 4;
  if (line != 0 && !is_installed(library) && !is_installed(file)) return 3;
  return !library.empty() && library[0] != '[' && !contains(file_name(library), ".so") ? 1 : 0;
}

const Frame* own_frame_in(const Catalog& catalog, FrameId stack) {
  const Frame* best = nullptr;
  int highest = 1;
  for (const Frame* frame : catalog.stack(stack)) {
    const int own = place_of(*frame, [&](uint32_t id) { return catalog.name(id); }).ownership();
    if (own >= highest) std::tie(best, highest) = std::tie(frame, own);
  }
  return best;
}

int64_t StackTimes::wall_ns() const {
  int64_t sum_ns = running_ns;
  add_to(sum_ns, waiting_ns);
  return sum_ns;
}

void StackTimes::merge(const StackTimes& other) {
  launches += other.launches;
  add_to(gpu_ns, other.gpu_ns);
  add_to(running_ns, other.running_ns);
  add_to(waiting_ns, other.waiting_ns);
}

void StackNode::merge(const StackNode& other) {
  own.merge(other.own);
  total.merge(other.total);
  for (const auto& [place, child] : other.children) children[place].merge(child);
}

}  // namespace igt
