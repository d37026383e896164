#include "model/counters/exact_ledger.h"

#include <algorithm>
#include <utility>

#include "base/clock.h"
#include "base/saturate.h"
#include "gpu/metrics/control_range.h"

namespace igt {
namespace {

constexpr size_t kKernelCap = 1 << 15;
constexpr size_t kUnreadCap = 1 << 17;

}  // namespace

void ExactLedger::Mean::add(double value) {
  if (!std::isfinite(value)) return;
  sum += value;
  ++count;
}

// Past the cap, the new shapes of a kernel share an entry that gets no values.
ExactLedger::Kernel& ExactLedger::kernel_of(const Work& work) {
  const bool fits = kernels_.size() < kKernelCap || kernels_.count({work.name, work.shape}) != 0;
  Kernel& kernel = kernels_[{work.name, fits ? work.shape : Shape{}}];
  if (fits) kernel.launch = launch_facts_of(work);
  return kernel;
}

void ExactLedger::add_launch(const Work& work) {
  Kernel& kernel = kernel_of(work);
  ++kernel.launches;
  const bool fits = unread_entries_ < kUnreadCap || kernel.unread.count(work.scope) != 0;
  Unread& unread = kernel.unread[fits ? work.scope : ScopeId()];
  if (unread.launches++ == 0) ++unread_entries_;
  add_to(unread.kernel_ns, work.duration_ns);
  unread.start_ns = std::min(unread.start_ns, work.start_ns);
  unread.end_ns = std::max(unread.end_ns, work.start_ns + work.duration_ns);
}

void ExactLedger::add_measurement(const Work& work, const Measurement& measurement) {
  Kernel& kernel = kernel_of(work);
  if (kernel.launch.grid[0] == 0) return;
  Means& means = (measurement.flags & Measurement::kFirst) != 0 ? kernel.first : kernel.later;
  const size_t count = measurement.counters.size();
  means.counters.resize(count);
  kernel.patched.resize(count);
  const bool patched = std::isnan(measurement.work);
  bool whole = true;
  for (size_t i = 0; i < count; ++i) {
    means.counters[i].add(measurement.counters[i]);
    const bool was_read = !std::isnan(measurement.counters[i]);
    whole &= was_read;
    if (was_read && patched) kernel.patched[i] = true;
  }
  if (!patched) means.time_ns.add(static_cast<double>(measurement.duration_ns));
  kernel.work.add(measurement.work);
  kernel.patched_work.add(measurement.patched_work);
  kernel.measured_whole += whole && &means == &kernel.later ? 1 : 0;
  kernel.known_well |= (measurement.flags & Measurement::kLast) != 0;
}

std::vector<double> ExactLedger::values_of(const Kernel& kernel, const Means& means) const {
  std::vector<double> values(kLaunchVariables + plan_.recipes.counters().size(), NAN);
  fill_launch_variables(kernel.launch, plan_.limits, means.time_ns.value(), 1, values.data());
  std::transform(means.counters.begin(), means.counters.end(), values.begin() + kLaunchVariables,
                 [](const Mean& mean) { return mean.value(); });
  return values;
}

void ExactLedger::read(NameId name, const Kernel& kernel) {
  const std::vector<double> later = values_of(kernel, kernel.later);
  const std::vector<double> first = values_of(kernel, kernel.first);
  const bool each_was_measured = kernel.measured_whole == kernel.launches;
  const auto& entries = plan_.recipes.entries();
  for (size_t i = 0; i < entries.size(); ++i) {
    const RecipeSet::Entry& entry = entries[i];
    const auto is_known = [&](const std::vector<double>& values) {
      return std::isfinite(entry.numerator(values.data()) + entry.denominator(values.data()));
    };
    const std::vector<double>& values = is_known(later) ? later : first;
    const bool known = is_known(values);
    const auto& used = entry.numerator.counters();
    const bool patched = known && std::any_of(used.begin(), used.end(),
                                              [&](size_t place) { return kernel.patched[place]; });
    const bool differs = kernel.work.differs() || (patched && kernel.patched_work.differs());

    for (const auto& [scope, unread] : kernel.unread) {
      const auto launches = static_cast<double>(unread.launches);
      const auto kernel_ns = static_cast<double>(unread.kernel_ns);
      Reading reading;
      reading.start_ns = unread.start_ns;
      reading.duration_ns = unread.end_ns - unread.start_ns;
      reading.launches = Real::of(launches);
      reading.kernel_ns = Real::of(kernel_ns);
      std::tie(reading.kernel, reading.scope, reading.device) = std::tie(name, scope, plan_.device);
      reading.metric = plan_.ids[i].metric;
      reading.unit = plan_.ids[i].unit;
      reading.flags = known ? 0 : Reading::kMissing;
      if (known) {
        reading.numerator = Real::of(launches * entry.numerator(values.data()));
        reading.denominator = Real::of(launches * entry.denominator(values.data()));
      }
      if (known && !used.empty() && !each_was_measured &&
          (differs || times_differ(kernel_ns / launches, values[kTimeVariable]))) {
        reading.flags |= Reading::kDifferentWork;
      }
      readings_.add(reading);
    }
  }
}

void ExactLedger::settle(Which which) {
  for (auto& [key, kernel] : kernels_) {
    const bool due = which == Which::kAll || kernel.known_well ||
                     (which == Which::kMeasured && !kernel.patched.empty());
    if (!due || kernel.unread.empty()) continue;
    read(key.first, kernel);
    unread_entries_ -= std::exchange(kernel.unread, {}).size();
  }
}

}  // namespace igt
