// A rule is a function that gives its text, or nothing, and a line in kRules.
#include "analysis/counters/tips.h"

#include <fmt/core.h>

#include <cmath>

#include "base/clock.h"
#include "base/units.h"

namespace igt {
namespace {

// A metric with no value is NaN here, so every comparison with it fails.
struct Case {
  const KernelProfile& kernel;
  const Verdict& verdict;

  double operator[](std::string_view metric) const { return kernel[metric].value_or(NAN); }
  bool waits() const { return verdict.bound == Verdict::Bound::kLatency; }
  bool bound_by(std::string_view unit) const {
    return (verdict.bound == Verdict::Bound::kMemory && verdict.memory.unit == unit) ||
           (verdict.bound == Verdict::Bound::kCompute && verdict.compute.unit == unit);
  }
  bool uses_shared_memory() const {
    return launch_facts_of(kernel.stats->slowest).needs().shared_bytes > 0;
  }
  bool bound_by_shared_memory() const { return bound_by("l1") && uses_shared_memory(); }
};

std::string small_grid(const Case& of) {
  if (!of.waits() || !(of["waves"] < 0.5)) return {};
  const double busy = of.kernel["sm_efficiency"].value_or(of["sm_utilization"]);
  return fmt::format(
      "The grid is too small: it fills {:.2g}% of the device{}. Launch more blocks, by giving each "
      "thread less to do or by batching launches.",
      100 * of["waves"],
      std::isnan(busy) ? "" : fmt::format(", and SM efficiency is {:.0f}%", busy));
}

std::string short_launch(const Case& of) {
  const Durations& time = shown_time(*of.kernel.stats);
  if (!of.waits() || time.count == 0 || time.mean_ns() > 5 * kMicrosecond) return {};
  return fmt::format(
      "A launch takes only {}, mostly to start and end. Fuse it with its neighbours.",
      format_duration(time.mean_ns()));
}

std::string poor_coalescing(const Case& of, const char* metric, const char* accesses) {
  if (!(of[metric] < 55) || !(of.verdict.memory.percent > 20)) return {};
  return fmt::format(
      "{} use only {:.0f}% of the bytes moved for them. Let neighbouring threads touch "
      "neighbouring addresses: a structure of arrays (SoA) in place of an array of structures "
      "(AoS).",
      accesses, of[metric]);
}

std::string load_layout(const Case& of) { return poor_coalescing(of, "gld_efficiency", "Loads"); }

// Polling has no gld_efficiency.
std::string scattered_access(const Case& of) {
  // L1's load says nothing of global accesses where shared memory takes a part of it.
  const bool is_of_shared = of.verdict.memory.unit == "l1" && of.uses_shared_memory();
  if (of.kernel["gld_efficiency"] || !(of["l2_sectors_per_request"] < 2) ||
      !(of.verdict.memory.percent > 20) || is_of_shared) {
    return {};
  }
  return fmt::format(
      "Its accesses are scattered: a request to L2 has {:.1f} of 4 pieces. Let neighbouring "
      "threads touch neighbouring addresses.",
      of["l2_sectors_per_request"]);
}

std::string store_layout(const Case& of) { return poor_coalescing(of, "gst_efficiency", "Stores"); }

std::string repeated_loads(const Case& of) {
  const double l1 = of["l1_utilization"];
  if (of.uses_shared_memory() || of["l2_utilization"] * 2 > l1 || !(l1 > 40) ||
      !(l1 > 3 * of["dram_utilization"]) || of["l1_hit_rate"] < 60) {
    return {};
  }
  return fmt::format(
      "It loads the same global data many times: L1 is at {:.0f}% of peak and device memory at "
      "{:.0f}%. Load a tile into shared memory once, and reuse values from registers.",
      l1, of["dram_utilization"]);
}

std::string shared_traffic(const Case& of) {
  if (!of.bound_by_shared_memory()) return {};
  return "Shared memory is the limit. Compute several results in each thread, to reuse values from "
         "registers, and check shared_efficiency for bank conflicts.";
}

std::string traversal_order(const Case& of) {
  const double dram = of["dram_utilization"];
  const bool hits_matter = of.waits() || of.verdict.bound == Verdict::Bound::kMemory;
  if (!hits_matter || !(of["l2_hit_rate"] < 50) || !(dram > 10) || !(dram < 60)) {
    return {};
  }
  return fmt::format(
      "Only {:.0f}% of L2 lookups hit, with bandwidth to spare. Where data is used again, change "
      "the order of traversal or the tile size, so that it is still in the cache.",
      of["l2_hit_rate"]);
}

std::string fewer_bytes(const Case& of) {
  if (!of.bound_by("dram") && !of.bound_by("l2")) return {};
  return "Move fewer bytes: fuse it with the kernels around it, or use narrower types.";
}

std::string low_occupancy(const Case& of) {
  const auto& occupancy = of.kernel.occupancy;
  if (!of.waits() || !occupancy || occupancy->percent > 50 || of["waves"] < 0.5) return {};
  return fmt::format(
      "Occupancy cannot pass {:.0f}%, because of {}. Change that, to have more warps "
      "that hide the waiting.",
      occupancy->percent, phrase_for(occupancy->limit));
}

std::string uneven_blocks(const Case& of) {
  if (!of.waits() || !(of["waves"] >= 0.5) || !(of["sm_utilization"] < 70)) return {};
  return fmt::format(
      "Multiprocessors have work only {:.0f}% of the time. Even out the work among the blocks.",
      of["sm_utilization"]);
}

std::string barriers(const Case& of) {
  if (!of.waits() || !(of["stall_sync"] > 25)) return {};
  return fmt::format(
      "Warps wait at barriers {:.0f}% of the time. Try smaller blocks, or more work "
      "between barriers.",
      of["stall_sync"]);
}

std::string memory_latency(const Case& of) {
  if (!of.waits() || !(of["stall_memory_dependency"] > 40) || of["waves"] < 0.5) return {};
  return fmt::format(
      "Warps wait for memory {:.0f}% of the time. Have each thread load several "
      "values, or a vector, before it uses any.",
      of["stall_memory_dependency"]);
}

std::string divergence(const Case& of) {
  if (!(of["warp_execution_efficiency"] < 60) || of["waves"] < 0.5) return {};
  return fmt::format(
      "Only {:.0f}% of a warp's threads take part in an instruction. Group the threads "
      "that take the same branch.",
      of["warp_execution_efficiency"]);
}

std::string double_precision(const Case& of) {
  return of.bound_by("fp64")
             ? "Use single precision where it is enough; 1.0 is a double, 1.0f is not."
             : "";
}

std::string special_functions(const Case& of) {
  if (!of.bound_by("sfu")) return {};
  if (of["fp64_utilization"] > 5) {
    return "It converts between single and double precision. Keep to one of them; 1.0 is a "
           "double, 1.0f is not.";
  }
  return "Call fewer functions such as exp, sqrt and division, and convert less between types.";
}

std::string tensor_cores(const Case& of) {
  return of.bound_by("tensor") ? "Little is left but a narrower type, or less arithmetic." : "";
}

std::string fewer_instructions(const Case& of) {
  if (!of.bound_by("issue") && !of.bound_by("integer") && !of.bound_by("fp32")) return {};
  return "Execute fewer instructions: compute several results in each thread, so that they share "
         "the work on indices and bounds.";
}

struct Rule {
  const char* name;
  std::string (*text)(const Case&);
};

constexpr Rule kRules[] = {{"small_grid", small_grid},
                           {"short_launch", short_launch},
                           {"load_layout", load_layout},
                           {"store_layout", store_layout},
                           {"repeated_loads", repeated_loads},
                           {"scattered_access", scattered_access},
                           {"shared_traffic", shared_traffic},
                           {"traversal_order", traversal_order},
                           {"fewer_bytes", fewer_bytes},
                           {"low_occupancy", low_occupancy},
                           {"uneven_blocks", uneven_blocks},
                           {"barriers", barriers},
                           {"memory_latency", memory_latency},
                           {"divergence", divergence},
                           {"double_precision", double_precision},
                           {"special_functions", special_functions},
                           {"tensor_cores", tensor_cores},
                           {"fewer_instructions", fewer_instructions}};

}  // namespace

const char* phrase_for(Occupancy::Limit limit) {
  switch (limit) {
    case Occupancy::Limit::kRegisters: return "its registers";
    case Occupancy::Limit::kSharedMemory: return "its shared memory";
    case Occupancy::Limit::kBlocks: return "its small blocks";
    default: return "its block size";
  }
}

std::vector<Verdict::Tip> tips_for(const KernelProfile& kernel, const Verdict& verdict) {
  std::vector<Verdict::Tip> tips;
  for (const Rule& rule : kRules) {
    if (std::string text = rule.text({kernel, verdict}); !text.empty()) {
      tips.push_back({rule.name, std::move(text)});
    }
  }
  if (tips.empty() && verdict.bound != Verdict::Bound::kUnknown) {
    tips.push_back(
        {"look_closer", "--source shows the lines at which its warps wait, and for what."});
  }
  return tips;
}

}  // namespace igt
