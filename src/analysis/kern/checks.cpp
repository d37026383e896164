#include "analysis/kern/checks.h"

#include <fmt/core.h>

#include <set>

#include "analysis/kern/selection.h"
#include "base/strings.h"
#include "base/units.h"

namespace igt {
namespace {

constexpr Dims kLargestBlock{1024, 1024, 64}, kLargestGrid{INT32_MAX, 65'535, 65'535};
constexpr uint64_t kMostStackBytes = 512 << 10;
constexpr uint64_t kPortableClusterBlocks = 8, kMostClusterBlocks = 16;
constexpr double kLowOccupancyPercent = 25;
constexpr std::string_view kAxes = "xyz";

std::optional<uint64_t> amd_shared_bytes(const std::string& gfx) {
  if (starts_with(gfx, "gfx950")) return 160 << 10;
  if (starts_with(gfx, "gfx125") || starts_with(gfx, "gfx13")) return std::nullopt;
  return 64 << 10;
}

class LaunchCheck {
 public:
  LaunchCheck(const Kernel& kernel, const Target& device, const Launch& launch)
      : kernel_(kernel),
        device_(device),
        launch_(launch),
        architecture_(find_architecture(device.sm)) {}

  std::vector<Problem> run() {
    if (launch_.block) check_block(*launch_.block);
    if (launch_.grid) check_grid(*launch_.grid);
    check_cluster();
    check_stack();
    check_callees();
    check_shared_size();
    if (launch_.block || launch_.dynamic_shared_bytes) check_dynamic_shared();
    return std::move(problems_);
  }

 private:
  template <class... Values>
  void add(bool is_error, const char* rule, fmt::format_string<Values...> text,
           Values&&... values) {
    problems_.push_back({kernel_.name, device_.name(), rule, is_error,
                         fmt::format(text, std::forward<Values>(values)...), launch_.place,
                         origin_of(kernel_)});
  }

  bool is_nvidia() const { return device_.sm != 0; }

  bool check_not_empty(const char* what, const Dims& dims) {
    if (volume_of(dims) > 0) return true;
    add(true, "empty-launch",
        "Its {} of {} is empty. Skip the launch when there is no work, and round the size up, not "
        "down.",
        what, dims_text(dims));
    return false;
  }

  void check_block(const Dims& block) {
    if (!check_not_empty("block", block)) return;
    // A kernel that states its block and its cluster is launched with a block of 1.
    if (kernel_.grid_counts_clusters && volume_of(block) == 1) return;
    const uint64_t threads = volume_of(block);
    if (kernel_.required_block && block != *kernel_.required_block) {
      add(true, "required-block",
          "It was compiled for a block of exactly {}, and is launched with {}. Launch it with {}.",
          dims_text(*kernel_.required_block), dims_text(block), dims_text(*kernel_.required_block));
    } else if (threads > kMostBlockThreads) {
      const uint32_t most =
          Fitter().fit(kernel_, device_, {}).max_threads.value_or(kMostBlockThreads);
      add(true, "too-many-threads",
          "Its block has {} threads, and a block can have {}. Use at most {}{}, and more blocks.",
          threads, kMostBlockThreads, most,
          most < kMostBlockThreads ? ", as its registers and launch bounds allow" : "");
    } else if (is_nvidia() && block[2] > kLargestBlock[2]) {
      add(true, "too-many-threads",
          "Its block has {} threads along z, and can have {}. Put the long side along x.", block[2],
          kLargestBlock[2]);
    } else if (kernel_.bound_threads && threads > *kernel_.bound_threads) {
      add(true, "launch-bounds",
          "Its block has {0} threads, and its launch bounds allow {1}. Use at most {1}, or compile "
          "it with __launch_bounds__({0}).",
          threads, *kernel_.bound_threads);
    } else if (architecture_ != nullptr) {
      check_registers(threads);
    }
  }

  void check_registers(uint64_t threads) {
    const uint32_t allowed = most_registers(*architecture_, threads);
    if (kernel_.registers > allowed) {
      const uint32_t registers = kernel_.registers.value_or(0);
      add(true, "too-many-registers",
          "With {0} registers a thread, a block can have {1} threads, and its block has {2}. Use "
          "at most {1}, or bring it down to {3} registers with __launch_bounds__({2}).",
          registers, largest_block(*architecture_, registers), threads, allowed);
    }
    const bool is_held_to_fit = kernel_.bound_threads || kernel_.required_block ||
                                kernel_.bound_registers.value_or(255) <= allowed;
    if (kernel_.format == CodeFormat::kPtx && !is_held_to_fit &&
        launch_.outcome != Launch::Outcome::kRan) {
      add(false, "registers-unknown",
          "There is only PTX, so its registers are not known yet, and a block of {0} threads "
          "allows {1}. Compile it for the device, or with __launch_bounds__({0}).",
          threads, allowed);
    }
  }

  void check_callees() {
    if (!kernel_.lacks_callees || launch_.outcome == Launch::Outcome::kRan) return;
    add(false, "not-linked",
        "It is relocatable, and the functions that it calls may need more registers, stack or "
        "shared memory. Check the linked program.");
  }

  void check_grid(const Dims& grid) {
    if (!check_not_empty("grid", grid)) return;
    for (size_t axis = 0; axis < grid.size(); ++axis) {
      // AMD counts threads, in 32 bits.
      const uint32_t most =
          is_nvidia() ? kLargestGrid.at(axis)
                      : UINT32_MAX / std::max(launch_.block.value_or(Dims{}).at(axis), 1U);
      if (grid.at(axis) <= most) continue;
      add(true, "grid-too-large", "Its grid has {} blocks along {}, and can have {}. {}",
          grid.at(axis), kAxes[axis], most,
          axis > 0 && is_nvidia() ? "Put the long side along x, or loop in the kernel."
                                  : "Loop in the kernel.");
    }
  }

  void check_cluster() {
    const std::optional<Dims> cluster = launch_.cluster ? launch_.cluster : kernel_.cluster;
    if (!cluster) {
      // A trace does not hold the launch's cluster.
      if (kernel_.needs_cluster && launch_.grid && launch_.outcome == Launch::Outcome::kPlanned) {
        add(true, "cluster-shape",
            "It must be launched in clusters, and states no shape for them. Give the launch one.");
      }
      return;
    }
    const uint64_t blocks = volume_of(*cluster),
                   most =
                       std::min<uint64_t>(kernel_.bound_cluster_blocks.value_or(kMostClusterBlocks),
                                          kMostClusterBlocks);
    if (!check_not_empty("cluster", *cluster)) return;
    if (device_.sm < 90) {
      if (blocks > 1)
        add(true, "cluster-shape",
            "Clusters need sm_90 or later. Launch it without one on this device.");
    } else if (kernel_.cluster && *cluster != *kernel_.cluster) {
      add(true, "cluster-shape",
          "It was compiled for clusters of {}, and is launched with {}. Leave the launch's cluster "
          "out.",
          dims_text(*kernel_.cluster), dims_text(*cluster));
    } else if (blocks > most) {
      add(true, "cluster-shape", "Its cluster has {} blocks, and can have {}. Use a smaller one.",
          blocks, most);
    } else if (launch_.grid && !kernel_.grid_counts_clusters && !divides(*cluster, *launch_.grid)) {
      add(true, "cluster-shape",
          "Its grid of {} is not made of whole clusters of {}. Round the grid up to a multiple.",
          dims_text(*launch_.grid), dims_text(*cluster));
    } else if (blocks > kPortableClusterBlocks && launch_.outcome != Launch::Outcome::kRan) {
      add(false, "cluster-not-portable",
          "A cluster of {} blocks needs cudaFuncAttributeNonPortableClusterSizeAllowed, and a GPU "
          "that has room for it. Set that, or use at most {}.",
          blocks, kPortableClusterBlocks);
    }
  }

  static bool divides(const Dims& part, const Dims& whole) {
    return whole[0] % part[0] == 0 && whole[1] % part[1] == 0 && whole[2] % part[2] == 0;
  }

  void check_stack() {
    if (is_nvidia() && kernel_.stack_bytes > kMostStackBytes) {
      add(true, "stack-too-large",
          "Each thread needs {} bytes of stack, and can have {}. Move its large arrays to global "
          "memory.",
          kernel_.stack_bytes.value_or(0), kMostStackBytes);
    }
  }

  void check_shared_size() {
    const uint64_t fixed = kernel_.shared_bytes.value_or(0),
                   dynamic = dynamic_shared_of(kernel_, launch_), total = fixed + dynamic;
    const auto most = architecture_ != nullptr             ? architecture_->block_shared_bytes
                      : is_nvidia() || device_.gfx.empty() ? std::nullopt
                                                           : amd_shared_bytes(device_.gfx);
    // A trace does not show the opt-in. Its lack is blamed only where nothing else explains a
    // failure.
    const bool opted_in = launch_.shared_opt_in || kernel_.launch_shared_bytes ||
                          launch_.outcome == Launch::Outcome::kRan ||
                          (launch_.outcome == Launch::Outcome::kFailed &&
                           std::any_of(problems_.begin(), problems_.end(),
                                       [](const Problem& each) { return each.is_error; }));
    if (most && total > *most) {
      add(true, "shared-over-limit",
          "It needs {} bytes of shared memory ({} static and {} dynamic), and a block can have {}. "
          "Use {} fewer.",
          total, fixed, dynamic, *most, total - *most);
    } else if (is_nvidia() && dynamic > 0 && total > kSharedBytesWithoutOptIn && !opted_in) {
      add(true, "shared-needs-opt-in",
          "It needs {} bytes of shared memory, and more than {} takes an opt-in. Call "
          "cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, {}) first.{}",
          total, kSharedBytesWithoutOptIn, dynamic,
          launch_.outcome != Launch::Outcome::kPlanned ? ""
          : launch_.place.empty() ? " If the program does, pass --shared-opt-in."
                                  : " If the program does, set shared_opt_in = true.");
    }
  }

  void check_dynamic_shared() {
    const uint64_t given = dynamic_shared_of(kernel_, launch_);
    // One that ran to its end may have kept away from that memory.
    const bool ran = launch_.outcome == Launch::Outcome::kRan;
    if (given < kernel_.launch_shared_bytes.value_or(0)) {
      add(!ran, "no-dynamic-shared",
          "Triton compiled it for {0} bytes of dynamic shared memory, and it is launched with {1}. "
          "Give the launch {0}.",
          kernel_.launch_shared_bytes.value_or(0), given);
    } else if (given == 0 && kernel_.dynamic_shared >= DynamicShared::kLikely) {
      const bool is_known = kernel_.dynamic_shared == DynamicShared::kYes;
      add(is_known && !ran, "no-dynamic-shared",
          "It {} dynamic shared memory, and is launched with none. Give the launch its size, as in "
          "<<<grid, block, bytes>>>.",
          is_known ? "uses" : "seems to use");
    }
  }

  const Kernel& kernel_;
  const Target& device_;
  const Launch& launch_;
  const Architecture* architecture_;
  std::vector<Problem> problems_;
};

}  // namespace

std::string dims_text(const Dims& dims) {
  const size_t count = dims[2] != 1 ? 3 : dims[1] != 1 ? 2 : 1;
  std::string text = std::to_string(dims[0]);
  for (size_t i = 1; i < count; ++i) text += "x" + std::to_string(dims.at(i));
  return text;
}

std::vector<Problem> check_launch(const Kernel& kernel, const Target& device,
                                  const Launch& launch) {
  return LaunchCheck(kernel, device, launch).run();
}

Problem no_code_problem(const std::vector<const Kernel*>& builds, const Target& device) {
  std::set<std::pair<Target, bool>> targets;
  for (const Kernel* kernel : builds)
    targets.emplace(kernel->target, kernel->format == CodeFormat::kPtx);
  std::vector<std::string> names;
  names.reserve(targets.size());
  for (const auto& [target, is_ptx] : targets)
    names.push_back(target.name() + (is_ptx ? " PTX" : ""));
  const std::string option = device.sm == 0
                                 ? "--offload-arch=" + device.gfx
                                 : fmt::format("-gencode arch=compute_{0},code=sm_{0}", device.sm);
  return {builds.front()->name,
          device.name(),
          "no-code-for-device",
          true,
          fmt::format("None of its code runs on {}: there is {}. Compile it with {}.",
                      device.name(), join(names, ", "), option),
          {},
          origin_of(*builds.front())};
}

std::optional<Problem> spill_warning(const Kernel& kernel) {
  const auto warning = [&](const char* rule, std::string message) {
    return Problem{kernel.name, kernel.target.name(), rule, false, std::move(message),
                   {},          origin_of(kernel)};
  };
  const bool is_capped = kernel.bound_registers && kernel.format == CodeFormat::kCubin;
  const char* fix = is_capped
                        ? "Relax its launch bounds or -maxrregcount, or keep fewer values live."
                        : "Keep fewer values live, as by unrolling less or with smaller tiles.";
  if (kernel.spill_store_bytes > 0U) {
    return warning("spills",
                   fmt::format("It spills registers: {} bytes of stores and {} of loads. {}",
                               kernel.spill_store_bytes.value_or(0),
                               kernel.spill_load_bytes.value_or(0), fix));
  }
  if (kernel.spilled_registers > 0U) {
    return warning("spills",
                   fmt::format("It spills {}. {}",
                               count_of(kernel.spilled_registers.value_or(0), "register"), fix));
  }
  if (kernel.format == CodeFormat::kCubin && !kernel.spill_store_bytes && kernel.stack_bytes > 0U) {
    return warning(
        "possible-spills",
        fmt::format("It has {} bytes of stack, for arrays or for spilled registers. Compile it "
                    "with -Xptxas -v, or with CUDA 12.6 or later, to tell which.",
                    kernel.stack_bytes.value_or(0)));
  }
  return std::nullopt;
}

std::optional<Problem> occupancy_warning(const Kernel& kernel, const Target& device,
                                         const Fit& fit) {
  if (!fit.occupancy || fit.occupancy->percent > kLowOccupancyPercent) return std::nullopt;
  std::string limit = name_of(fit.occupancy->limit);
  std::replace(limit.begin(), limit.end(), '_', ' ');
  std::vector<std::string> fixes;
  if (fit.next)
    fixes.push_back(
        fmt::format("reach {:.3g}% by saving {}", fit.next->percent, saving_text(*fit.next)));
  if (fit.best_block_gains) {
    fixes.push_back(fmt::format("try a block of {} threads", fit.best_block_threads.value_or(0)));
  }
  if (fixes.empty()) fixes.emplace_back("compile it for a larger block");
  return Problem{kernel.name,
                 device.name(),
                 "low-occupancy",
                 false,
                 fmt::format("With {} threads a block, its occupancy is {:.3g}%, limited by {}. If "
                             "it waits on memory, {}.",
                             fit.block_threads.value_or(0), fit.occupancy->percent, limit,
                             join(fixes, ", or ")),
                 {},
                 origin_of(kernel)};
}

}  // namespace igt
