#include "analysis/kern/trace_launches.h"

#include <map>
#include <set>

#include "base/units.h"
#include "format/launch_facts.h"
#include "gpu/build_names.h"

namespace igt {
namespace {

constexpr size_t kMostLaunches = 100'000, kNameByteLimit = 256 << 20;

std::optional<Target> target_of(const Device& device) {
  if (device.capability != 0) return Target{device.capability, 0, {}};
  return parse_target(device.name);
}

class LaunchList {
 public:
  explicit LaunchList(const Catalog& catalog) : catalog_(catalog) {}

  void add(const Work& work) {
    if (work.kind != WorkKind::kKernel) return;
    Shape alike = work.shape;
    alike.grid_x = alike.grid_y = alike.grid_z = 0;
    Launch* launch = find({work.name, work.device, work.api, std::nullopt, alike}, work.shape);
    if (launch != nullptr && launch->grid != grid_of(work.shape)) launch->grid.reset();
  }

  void add(const FailedLaunch& failed) {
    Launch* launch = find({failed.name, 0, failed.api, failed.error, failed.shape}, failed.shape);
    if (launch != nullptr && has_feature(failed.api, ApiTraits::kGlobalSize)) launch->grid.reset();
  }

  template <class Other>
  void add(const Other& /*row*/) {}

  std::vector<Launch> take() {
    std::vector<Launch> all;
    all.reserve(launches_.size());
    for (auto& [key, launch] : launches_) all.push_back(std::move(launch));
    return all;
  }

  int64_t left_out = 0;

 private:
  // Its name, device, API, error and shape.
  using Key = std::tuple<uint32_t, uint32_t, Api, std::optional<uint32_t>, Shape>;

  static Dims grid_of(const Shape& shape) {
    return {static_cast<uint32_t>(std::min<uint64_t>(shape.grid_x, UINT32_MAX)), shape.grid_y,
            shape.grid_z};
  }

  Launch* find(const Key& key, const Shape& shape) {
    auto found = launches_.find(key);
    if (found == launches_.end()) {
      if (launches_.size() == kMostLaunches || name_bytes_ > kNameByteLimit) {
        ++left_out;
        return nullptr;
      }
      found = launches_.emplace(key, launch_of(key, shape)).first;
      name_bytes_ += found->second.kernel.size() + found->second.error.size();
    }
    ++found->second.count;
    return &found->second;
  }

  Launch launch_of(const Key& key, const Shape& shape) const {
    const auto& [name, device, api, error, alike] = key;
    Launch launch;
    const Name* known = catalog_.find_name(name);
    launch.kernel = known != nullptr && !known->symbol.empty() ? known->symbol
                                                               : without_build(catalog_.name(name));
    launch.outcome = error ? Launch::Outcome::kFailed : Launch::Outcome::kRan;
    if (error) launch.error = catalog_.name(*error);
    launch.dynamic_shared_bytes = shape.dynamic_shared_bytes;
    // All zeros stand for a block that the driver chose, or for arguments that could not be read.
    const Dims block{shape.block_x, shape.block_y, shape.block_z};
    if (block != Dims{}) {
      launch.block = block;
      launch.grid = grid_of(shape);
    }
    // A failed launch reached no device, and may have been meant for any.
    std::set<Target> targets;
    for (const auto& [id, each] : catalog_.devices()) {
      if (error ? each.api != api : id != device) continue;
      if (const auto target = target_of(each)) targets.insert(*target);
    }
    launch.devices.assign(targets.begin(), targets.end());
    return launch;
  }

  const Catalog& catalog_;
  std::map<Key, Launch> launches_;
  size_t name_bytes_ = 0;
};

}  // namespace

std::vector<Launch> launches_in(Trace& trace, std::vector<std::string>& warnings) {
  LaunchList list(trace.catalog());
  trace.read([&](const Rows& rows, uint16_t /*run*/) {
    std::visit(
        [&](const auto& batch) {
          for (const auto& row : batch) list.add(row);
        },
        rows);
  });
  if (list.left_out > 0) {
    warnings.push_back("The trace has over 100,000 different launches. Not checked: " +
                       count_of(list.left_out, "launch", "launches"));
  }
  if (has_losses(trace.catalog().tallies())) {
    warnings.emplace_back(
        "The trace is incomplete, so launches may be missing. 'igt report' says why");
  }
  return list.take();
}

}  // namespace igt
