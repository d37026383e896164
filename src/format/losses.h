// Every way that a recording can lose data or hold something odd, each with a name.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace igt {

enum class LossStat {
  kRingFull,
  kBadRecords,
  kDriverDropped,
  kUntimedWork,
  kMissingWork,
  kFailedCommands,
  kCollectorErrors,
  kCollectorUnavailable,
  kProfilerClash,
  kUnfinishedProcesses,
  kUnrecordedProcesses,
  kUnwrittenChunks,
  kBeforeLaunch,
  kUnlinkedWork,
  kUnmatchedPops,
  kUnclosedRanges,
  kNamesOverCap,
  kRangesTooDeep,
  kSamplesLost,
  kUntimedQueues,
  kStacksOverCap,
  kHostSamplesLost,
  kUntracedGraphs,
  kExtensionCommands,
  kCount
};

struct LossStatInfo {
  std::string_view name;
  bool is_loss;  // it makes the report incomplete
  std::string_view meaning;
};

constexpr size_t kLossStatCount = static_cast<size_t>(LossStat::kCount);

constexpr std::array<LossStatInfo, kLossStatCount> kLossStats{{
    {"ring_full", true,
     "Records were dropped because igt could not keep up. Give it a free core, or record less "
     "with --trace"},
    {"bad_records", true,
     "Records were damaged or half written: the program overwrote igt's memory, or died while "
     "writing one"},
    {"driver_dropped", true, "The GPU driver dropped records before igt saw them"},
    {"untimed_work", true,
     "The driver gave no usable time for some GPU work, usually because it was still running at "
     "exit. It is counted, and left out of the times"},
    {"missing_work", true,
     "GPU work was launched and never reported as done. Wait for the device before the program "
     "ends"},
    {"failed_commands", false, "OpenCL commands ended with an error, so they have no time"},
    {"collector_errors", true, "igt's collector ran out of memory inside the program"},
    {"collector_unavailable", true, "Processes used CUDA and could not be traced"},
    {"profiler_clash", true, "Processes were not traced, as another profiler held CUPTI"},
    {"unfinished_processes", true,
     "Processes were killed, crashed or are still running, so their last moments may be missing"},
    {"unrecorded_processes", true, "Processes that may have used a GPU were not recorded"},
    {"unwritten_chunks", true, "Chunks are in this summary and not in the trace file"},
    {"work_before_launch", false,
     "The driver's times put some GPU work before its own launch. Its duration is kept"},
    {"unlinked_work", false,
     "The call that launched some GPU work was not seen, so it is in no range"},
    {"unmatched_range_ends", false, "Ranges were popped or ended that were not open"},
    {"unclosed_ranges", false,
     "Ranges were never popped or ended. They count until their process's last event"},
    {"names_over_cap", false,
     "There are too many different names. The later ones are listed as (other); totals are exact"},
    {"ranges_too_deep", false,
     "Too many ranges were open at once, so work is not credited to all of them"},
    {"counter_buffer_overflows", false,
     "Some samples of the counters were lost, as they were not read in time or the device was "
     "reset. Metrics come from the rest"},
    {"untimed_queue_commands", true,
     "OpenCL commands have no time, since their queue was made without CL_QUEUE_PROFILING_ENABLE "
     "before igt attached. Start the program with 'igt prof --start-paused' to time them"},
    {"stacks_over_cap", false,
     "There are too many different host stacks. The later ones are cut short or left out"},
    {"host_samples_lost", false,
     "Some samples of the host were lost, as igt could not keep up. Lower --cpu-rate"},
    {"untraced_graphs", true,
     "CUPTI does not report all the work of some graphs: those that a kernel may launch, and loops "
     "in those that were instantiated before tracing began"},
    {"extension_commands", true,
     "OpenCL command buffers, or other commands of an extension, were enqueued. Their launches "
     "and copies are not recorded"},
}};

}  // namespace igt
