#include "analysis/mem/findings.h"
#include <algorithm>
#include "base/saturate.h"

namespace igt {

void add_once(std::vector<std::string>& lines, std::string line) {
  constexpr size_t kLineLimit = 100;
  if (lines.size() < kLineLimit && std::count(lines.begin(), lines.end(), line) == 0)
    lines.push_back(std::move(line));
}

void MemFindings::merge(const MemFindings& other) {
  is_judged_alike &=
      other.is_judged_alike && leak_check == other.leak_check && suppressions == other.suppressions;
  const auto append = [](auto& list, const auto& more) {
    list.insert(list.end(), more.begin(), more.end());
  };
  append(errors, other.errors);
  append(left, other.left);
  append(peaks, other.peaks);
  append(growth, other.growth);
  append(failures, other.failures);
  for (const auto count : {&MemFindings::allocations, &MemFindings::frees, &MemFindings::processes,
                           &MemFindings::launches_checked, &MemFindings::launches_passed_over,
                           &MemFindings::launches_unchecked, &MemFindings::files,
                           &MemFindings::unmatched_files, &MemFindings::idle_files})
    add_to(this->*count, other.*count);
  for (const auto& [kernel, launches] : other.kernels) add_to(kernels[kernel], launches);
  leaks_known &= other.leaks_known;
  for (const std::string& line : other.unchecked) add_once(unchecked, line);
  for (const std::string& line : other.doubts) add_once(doubts, line);
}

}  // namespace igt
