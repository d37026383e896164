#include "collect/check/cuda/launches.h"

namespace igt::mem {
namespace {

constexpr size_t kLaunchesKept = 1 << 16;
constexpr size_t kArgumentLimit = 64, kSmallParameterBytes = 32;
constexpr uint64_t kLowestPointer = uint64_t{1} << 24, kHighestPointer = uint64_t{1} << 57;

void add_pointers(const void* data, size_t offset, size_t bytes, Launch& launch) {
  std::vector<uint64_t>& found = launch.arguments;
  for (size_t at = 0; data != nullptr && at + 8 <= bytes && found.size() < kArgumentLimit;
       at += 8) {
    uint64_t word = 0;
    std::memcpy(&word, static_cast<const char*>(data) + at, sizeof word);
    if (word < kLowestPointer || word >= kHighestPointer) continue;
    if (bytes <= kSmallParameterBytes) launch.pointers.push_back(word);
    if (std::count(found.begin(), found.end(), word) == 0) {
      found.push_back(word);
      launch.places.push_back(static_cast<uint16_t>(offset + at));
    }
  }
}

}  // namespace

std::string_view buffer_of_list(void** list) {
  const char* buffer = nullptr;
  const size_t* bytes = nullptr;
  for (; *list != nullptr; list += 2) {
    const auto key = reinterpret_cast<uintptr_t>(list[0]);
    if (key == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT) buffer = static_cast<const char*>(list[1]);
    if (key == CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT) bytes = static_cast<size_t*>(list[1]);
  }
  return buffer != nullptr && bytes != nullptr ? std::string_view(buffer, *bytes) : "";
}

void report_use_after_free(Checker& checker, const Launch& launch, uint64_t pointer,
                           const AllocationFacts& freed) {
  if (!launch.kernel->selected) return;
  MemoryError fault;
  fault.kind = FaultKind::kUseAfterFree;
  fault.flags = MemoryError::kHasAddress;
  fault.address = pointer;
  launch.site.describe(fault);
  fault.allocation = freed;
  checker.report(fault, launch.symbol());
}

std::shared_ptr<const Kernel> Launches::kernel_of(CUfunction function) {
  const auto key = std::pair(driver().context(), function);
  {
    const std::lock_guard lock(mutex_);
    if (const auto known = kernels_.find(key); known != kernels_.end()) return known->second;
  }
  const OwnCalls own;
  auto kernel = std::make_shared<Kernel>();
  function = function_to_launch(function);
  if (function == nullptr) return kernel;
  auto parameters = parameters_of(function);
  if (!parameters)
    checker_.unchecked("Red zones right after each kernel: igt needs driver 550 to read arguments");
  const char* name = nullptr;
  driver().function_name(&name, function);
  if (name == nullptr) return kernel;
  kernel->symbol = name;
  kernel->function = function;
  kernel->selected = checker_.selects(name);
  if (parameters) kernel->parameters = std::move(*parameters);
  const std::lock_guard lock(mutex_);
  return kernels_[key] = kernel;
}

Launch Launches::describe(CUfunction function, void** parameters, void** extra) {
  Launch launch;
  launch.site = LaunchSite::now_at(checker_.stacks.here(true));
  launch.made_at = checker_.registry()->now();
  if (function == nullptr) return launch;
  launch.kernel = kernel_of(function);
  const std::string_view buffer = extra != nullptr ? buffer_of_list(extra) : "";
  add_pointers(buffer.data(), 0, buffer.size(), launch);
  for (size_t i = 0; parameters != nullptr && i < launch.kernel->parameters.size(); ++i) {
    const auto [offset, bytes] = launch.kernel->parameters[i];
    add_pointers(parameters[i], offset, bytes, launch);
  }
  return launch;
}

void Launches::forget_kernels() {
  const std::lock_guard lock(mutex_);
  kernels_.clear();
}

void Launches::add(Launch& launch) {
  const std::lock_guard lock(mutex_);
  launch.tick = checker_.registry()->begin_launch();
  recent_.push_back(launch);
  if (recent_.size() > kLaunchesKept) recent_.pop_front();
}

std::optional<Launch> Launches::find(uint32_t id) {
  const std::lock_guard lock(mutex_);
  if (recent_.empty()) return std::nullopt;
  const uint32_t age = id_of(recent_.back().tick - id);
  return age < recent_.size() ? std::optional(recent_[recent_.size() - 1 - age]) : std::nullopt;
}

std::optional<Launch> Launches::latest(const std::string& symbol) {
  const std::lock_guard lock(mutex_);
  const auto found = std::find_if(recent_.rbegin(), recent_.rend(), [&](const Launch& each) {
    return each.site.stack != 0 &&
           (symbol.empty() || (each.kernel && each.kernel->symbol == symbol));
  });
  return found != recent_.rend() ? std::optional(*found) : std::nullopt;
}

}  // namespace igt::mem
