#include "analysis/mem/triage.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "analysis/mem/mem_words.h"
#include "base/file.h"
#include "base/saturate.h"
#include "base/strings.h"
#include "stacks/installed_code.h"

namespace igt {
namespace {

// They keep workspaces and caches until the process ends, and their users cannot free those.
constexpr std::array kCachingLibraries{"libc10",      "libtorch",    "libtensorflow", "libjax",
                                       "xla_",        "libcublas",   "libcudnn",      "libcufft",
                                       "libcusolver", "libcusparse", "libcurand",     "libnccl"};

// Python's frameworks free what they hold only when they need the room.
constexpr std::array kCachingPackages{"/cupy/", "/numba/"};

// These only pass a call on to the driver.
constexpr std::array kBindings{"/cuda/bindings/", "/cuda/core/", "/cupy_backends/", "/libffi",
                               "/_ctypes."};

template <class Parts>
bool has_one_of(const std::string& path, const Parts& parts) {
  return std::any_of(parts.begin(), parts.end(),
                     [&](const char* part) { return contains(path, part); });
}

bool is_cache(const Holding& holding) {
  if (holding.is_pool || holding.memory == Memory::kTensor) return true;
  for (const SourceFrame& frame : holding.stack.frames) {
    const std::string& path = frame.is_python ? frame.file : frame.library;
    if (has_one_of(path, kBindings)) continue;
    const auto is_its_library = [library = file_name(frame.library)](const char* name) {
      return starts_with(library, name);
    };
    return std::any_of(kCachingLibraries.begin(), kCachingLibraries.end(), is_its_library) ||
           (is_installed(path) && has_one_of(path, kCachingPackages));
  }
  return false;
}

// An unrolled loop has many instructions for one line.
std::string key_of(const Stack& stack) {
  std::string key;
  for (const SourceFrame& frame : stack.frames) key.append(describe(frame)).push_back('\n');
  return key + '\n';
}

const char* side_of(const MemError& error) {
  return offset_of(error.first).value_or(0) < 0 ? "<" : ">";
}

std::string key_of(const MemError& error) {
  const bool has_line = !error.device.frames.empty() && error.device.frames[0].line != 0;
  // Either side of a race or a barrier may come second, and only that one has its callers.
  if (has_line && error.first.has_other_thread() && !error.other.frames.empty()) {
    const auto side = [&](Stack stack) {
      stack.frames.resize(std::min(error.device.frames.size(), error.other.frames.size()));
      return key_of(stack);
    };
    const std::string own = side(error.device), other = side(error.other);
    return term_for(error.first.kind).key + error.kernel + error.variable + std::min(own, other) +
           std::max(own, other) + key_of(error.allocated);
  }
  return term_for(error.first.kind).key + error.kernel + error.call + side_of(error) +
         key_of(error.device.frames.empty() ? error.host : error.device) + key_of(error.allocated) +
         std::to_string(has_line ? 0 : error.instruction_offset.value_or(error.first.ptx_line));
}

void merge(MemError& into, const MemError& more) {
  into.first.count += more.first.count;
  into.first.flags |= more.first.flags & MemoryError::kAtLeast;
}

void merge(Holding& into, const Holding& more) {
  add_to(into.bytes, more.bytes);
  into.count += more.count;
}

std::string key_of(const Holding& holding) {
  return term_for(holding.memory).key + key_of(holding.stack);
}

template <class Finding>
std::vector<Finding> merged(const std::vector<Finding>& all) {
  std::vector<Finding> list;
  std::unordered_map<std::string, size_t> places;
  for (const Finding& finding : all) {
    const auto [place, is_new] = places.emplace(key_of(finding), list.size());
    if (is_new) {
      list.push_back(finding);
    } else {
      merge(list[place->second], finding);
    }
  }
  return list;
}

// An overrun that reaches a guard page has crossed the red zone on its way. That is where it began.
void fold_red_zones(std::vector<MemError>& errors) {
  const auto key = [](const MemError& error) {
    return error.kernel + side_of(error) + key_of(error.host) + key_of(error.allocated);
  };
  std::unordered_map<std::string, MemoryError*> at_pages;
  for (MemError& error : errors) {
    if (error.first.found_by == FoundBy::kGuardPage && error.first.kind == FaultKind::kWrite)
      at_pages.emplace(key(error), &error.first);
  }
  for (MemError& error : errors) {
    const auto twin =
        error.first.found_by == FoundBy::kRedZone ? at_pages.find(key(error)) : at_pages.end();
    if (twin == at_pages.end() || error.first.kind != FaultKind::kWrite) continue;
    twin->second->address = error.first.address;
    twin->second->allocation = error.first.allocation;
    twin->second->flags |= MemoryError::kHasAddress;
    error.first.count = 0;
  }
  errors.erase(std::remove_if(errors.begin(), errors.end(),
                              [](const MemError& error) { return error.first.count == 0; }),
               errors.end());
}

}  // namespace

Triaged triage(const MemFindings& findings, LeakCheck leak_check) {
  Suppressions suppressions;
  suppressions.rules = findings.suppressions;
  Triaged result;
  const auto keep = [&](const auto& finding, auto& list) {
    if (suppressions.covers(finding)) {
      ++result.suppressed;
    } else {
      list.push_back(finding);
    }
  };
  std::vector<MemError> errors = findings.errors;
  fold_red_zones(errors);
  for (const MemError& error : errors)
    keep(error, error.first.kind == FaultKind::kSameValue ? result.same_values : result.errors);
  result.errors = merged(result.errors);
  result.same_values = merged(result.same_values);
  if (leak_check == LeakCheck::kNo) return result;
  auto left = merged(findings.left);
  std::stable_sort(left.begin(), left.end(),
                   [](const Holding& a, const Holding& b) { return a.bytes > b.bytes; });
  for (const Holding& holding : left) {
    if (is_cache(holding)) {
      result.cached.push_back(holding);
    } else {
      keep(holding, result.leaks);
    }
  }
  return result;
}

int64_t bytes_in(const std::vector<Holding>& holdings) {
  return std::accumulate(
      holdings.begin(), holdings.end(), int64_t{0}, [](int64_t sum, const Holding& each) {
        // Its parent or its pool has them.
        const bool is_part = each.memory == Memory::kSubBuffer || each.memory == Memory::kTensor;
        add_to(sum, is_part ? 0 : each.bytes);
        return sum;
      });
}

}  // namespace igt
