// --check guard. The hardware stops a kernel at a guard page, and a small kernel of igt's looks at
// the red zones of each launch's arguments right after it.
#include "base/clock.h"
#include "base/error.h"
#include "base/strings.h"
#include "collect/check/blame.h"
#include "collect/check/cuda/guard/dump_reader.h"
#include "collect/check/cuda/guard/zone_marks.h"
#include "collect/check/cuda/stop_report.h"
#include "format/session_variables.h"

namespace igt::mem {
namespace {

constexpr uint64_t kFreedBytesMarked = 64 << 10;
constexpr size_t kFewAllocations = kZonesPerLaunch / 2;  // so few that every launch checks them all
constexpr size_t kAllocationsAfterGraph = 64;
constexpr int64_t kDumpStartNs = kSecond;
constexpr int64_t kDumpPatienceNs = 5 * kSecond;

class GuardCheck final : public KernelCheck {
 public:
  GuardCheck(Checker& checker, Launches& launches, bool has_pages)
      : checker_(checker), launches_(launches), has_pages_(has_pages) {
    const std::string folder = environment_value(kDumpsVariable);
    if (!folder.empty()) dump_path_ = folder + "/" + std::to_string(checker.stream.pid);
  }

  bool wants_guard_pages() const override { return has_pages_; }

  void prepare(Allocation& allocation) override {
    if (allocation.memory == Memory::kPooled) {
      // Each thread has its own stream under that one name.
      if (allocation.stream != CU_STREAM_PER_THREAD) allocation.zones = Allocation::kMarkOnStream;
      return;
    }
    const ZoneMarks* marks = allocation.memory != Memory::kPinned ? marks_here() : nullptr;
    std::vector<Zone> zones;
    add_zones(allocation, zones);
    if (marks != nullptr && !zones.empty() && marks->mark_now(zones))
      allocation.zones = Allocation::kMarked;
  }

  void before_free(const Allocation& allocation, bool stays) override {
    const ZoneMarks* marks = allocation.zones == Allocation::kMarked ? marks_here() : nullptr;
    if (marks == nullptr) return;
    Launch none;
    launches_.add(none);
    std::vector<Zone> zones;
    add_zones(allocation, zones);
    marks->check(zones, Launches::id_of(none.tick), nullptr);
    const bool marked = stays && marks->mark({body_of(allocation)}, nullptr);
    marks->wait();
    const auto registry = checker_.registry();
    Allocation* entry = registry->outer_at(allocation.address);
    if (entry != nullptr && marked) entry->zones = Allocation::kMarkedAsFreed;
  }

  CUresult launch(Launch& launch, CUstream stream, const std::function<CUresult()>& run) override {
    say_what_is_unseen();
    const ZoneMarks* marks = marks_here();
    launches_.add(launch);
    if (!launch.kernel) ++graphs_launched_;
    std::vector<Zone> zones, unmarked;
    choose_zones(launch, stream, zones, unmarked);
    const bool ready = marks != nullptr && marks->mark(unmarked, stream);
    const CUresult result = run();
    if (result != CUDA_SUCCESS) return result;
    if (ready) marks->check(zones, Launches::id_of(launch.tick), stream);
    checker_.count_launch(!launch.kernel || launch.kernel->selected);
    return result;
  }

  void before_end(CUcontext context) override {
    std::map<std::pair<void*, uint64_t>, std::vector<Zone>> by_context;
    {
      const auto registry = checker_.registry();
      for (const auto& [base, each] : registry->outers()) {
        if (context == nullptr || each.context == context)
          add_standing_zones(each, by_context[{each.context, each.context_id}]);
      }
    }
    Launch none;
    launches_.add(none);
    for (const auto& [owner, zones] : by_context) {
      if (zones.empty()) continue;
      const OwnCalls own(owner.first);
      const ZoneMarks* marks = driver().context_id() == owner.second ? marks_here() : nullptr;
      if (marks != nullptr && marks->check(zones, Launches::id_of(none.tick), nullptr))
        marks->wait();
    }
    collect();
  }

  // The driver may give its error before it has begun the dump.
  bool explain_stop(bool of_memory) override {
    const int64_t deadline = now_ns() + kDumpStartNs;
    while (!found_ && !dump_path_.empty() && collect() == CUDA_SUCCESS && now_ns() < deadline) {
      sleep_ns(10 * kMillisecond);
    }
    if (!found_ && of_memory)
      checker_.unchecked("The instruction that stopped the GPU: " + why_no_dump());
    return found_;
  }

  CUresult collect() override {
    const std::lock_guard lock(reading_);
    for (ZoneMarks* marks : all_marks()) {
      if (marks->take_damage([&](const Damage& damage) { report(damage); }) > 0) {
        checker_.withhold_verdict("Red zones were damaged faster than igt could read them");
      }
    }
    if (owed_ == CUDA_SUCCESS && !dump_path_.empty() && path_exists(dump_path_)) read_dump();
    return owed_;
  }

 private:
  std::string why_no_dump() const {
    if (dump_path_.empty()) return "--core-dump or --check exact would find it";
    return path_exists(dump_path_) ? "igt could not read the driver's core dump"
                                   : "the driver wrote no core dump";
  }

  void say_what_is_unseen() {
    if (said_.exchange(true)) return;
    checker_.unchecked(kPoolsNote);
    if (!has_pages_) {
      return checker_.unchecked(
          "In kernels that have only red zones, all but writes just past the end of what they "
          "were given, and those too in a graph's tensors. --check exact covers them");
    }
    checker_.unchecked(
        "With --check guard: reads that stop short of a guard page, which is up to 511 bytes after "
        "an allocation; reads before one; reads around tensors and managed, pitched or "
        "stream-ordered memory; in graphs, writes around tensors and stream-ordered memory too; "
        "pinned memory; device variables; registered blocks; shared and local memory; and malloc "
        "in kernels");
  }

  std::vector<ZoneMarks*> all_marks() {
    std::vector<ZoneMarks*> all;
    const std::lock_guard lock(contexts_mutex_);
    for (const auto& entry : contexts_) all.push_back(entry.second.get());
    return all;
  }

  // Of the current context. Null where they cannot be had.
  ZoneMarks* marks_here() {
    const uint64_t id = driver().context_id();
    if (id == 0) return nullptr;
    const std::lock_guard lock(contexts_mutex_);
    auto& marks = contexts_[id];
    if (!marks) {
      const OwnCalls own;
      marks = std::make_unique<ZoneMarks>();
      if (marks->failure() != CUDA_SUCCESS) {
        checker_.withhold_verdict("igt could not set up the kernel that checks red zones: " +
                                  driver().name_of(marks->failure()));
      }
    }
    return marks->failure() == CUDA_SUCCESS ? marks.get() : nullptr;
  }

  void add_zones(const Allocation& allocation, std::vector<Zone>& zones) const {
    const uint64_t longest = checker_.settings.red_zone_bytes;
    const auto before = static_cast<uint32_t>(std::min(allocation.before, longest));
    const auto after = static_cast<uint32_t>(std::min(allocation.after, longest));
    if (before > 0) zones.push_back({allocation.address - before, allocation.address, before});
    if (after > 0) zones.push_back({allocation.end(), allocation.address, after});
  }

  static Zone body_of(const Allocation& freed) {
    return {freed.address, freed.address,
            static_cast<uint32_t>(std::min(freed.bytes, kFreedBytesMarked))};
  }

  // Those that any stream may check.
  void add_standing_zones(const Allocation& allocation, std::vector<Zone>& zones) const {
    if (allocation.zones == Allocation::kMarkedAsFreed) zones.push_back(body_of(allocation));
    if (allocation.zones == Allocation::kMarked && allocation.died == 0)
      add_zones(allocation, zones);
  }

  void choose_zones(const Launch& launch, CUstream stream, std::vector<Zone>& zones,
                    std::vector<Zone>& unmarked) {
    const uint64_t context_id = driver().context_id();
    const auto registry = checker_.registry();
    std::vector<Allocation*> chosen;
    const auto choose = [&](Allocation* allocation) {
      if (allocation != nullptr && std::count(chosen.begin(), chosen.end(), allocation) == 0)
        chosen.push_back(allocation);
    };
    for (const uint64_t pointer : launch.arguments) choose(registry->at(pointer));
    const auto choose_unnamed = [&](Allocation* each) {
      if (each != nullptr && each->zones != Allocation::kMarkOnStream &&
          each->memory != Memory::kManaged)
        choose(each);
    };
    const size_t few = launch.kernel ? kFewAllocations : kAllocationsAfterGraph;
    if (registry->outers().size() <= few) {
      for (auto& [base, each] : registry->outers()) choose_unnamed(&each);
    } else if (registry->live_outers().size() <= few) {
      for (const uint64_t base : registry->live_outers()) choose_unnamed(registry->outer_at(base));
    }
    for (Allocation* each : chosen) {
      if (each->zones != Allocation::kMarkOnStream) {
        if (each->context_id == context_id) add_standing_zones(*each, zones);
      } else if (each->died == 0 &&
                 (each->stream != nullptr ? each->stream : CU_STREAM_LEGACY) == stream) {
        add_zones(*each, zones);
        // A graph may have used a tensor's zone for a tensor of its own.
        const uint32_t period = graphs_launched_ + 1;
        if (std::exchange(each->marked_in, period) != period) add_zones(*each, unmarked);
      }
    }
  }

  void report(const Damage& damage) {
    const Launch launch = launches_.find(damage.launch).value_or(Launch());
    if (launch.kernel && !launch.kernel->selected) return;
    const Tick tick = launch.tick != 0 ? launch.tick : kNow;
    const auto owner = target_of(*checker_.registry(), damage.owner, tick);
    const bool in_body = owner && owner->holds(damage.address, 1);
    MemoryError fault;
    fault.kind = in_body ? FaultKind::kUseAfterFree : FaultKind::kWrite;
    fault.found_by = FoundBy::kRedZone;
    fault.flags = MemoryError::kHasAddress | MemoryError::kWrites | MemoryError::kAtLeast;
    fault.address = damage.address;
    fault.bytes = damage.bytes;
    launch.site.describe(fault);
    if (owner) fault.allocation = owner->facts_at(in_body ? kNow : 0);
    checker_.report(fault, launch.kernel || launch.site.stack == 0 ? launch.symbol() : kWholeGraph);
  }

  // Once it has written a dump, the driver reports no error, so igt must.
  void read_dump() {
    owed_ = CUDA_ERROR_ILLEGAL_ADDRESS;
    for (const int64_t deadline = now_ns() + kDumpPatienceNs; now_ns() < deadline;
         sleep_ns(10 * kMillisecond)) {
      const std::string dump = read_file(dump_path_).value_or("");
      try {
        const auto exception = exception_in(dump);
        if (!exception) continue;
        owed_ = report_exception(*exception, checker_, launches_);
        found_ = is_of_memory(owed_);
        return;
      } catch (const Error&) {
        continue;  // it is still being written
      }
    }
  }

  Checker& checker_;
  Launches& launches_;
  const bool has_pages_;
  std::string dump_path_;
  std::atomic<bool> said_ = false;
  std::atomic<uint32_t> graphs_launched_ = 0;
  std::mutex contexts_mutex_;
  std::map<uint64_t, std::unique_ptr<ZoneMarks>> contexts_;
  std::mutex reading_;
  CUresult owed_ = CUDA_SUCCESS;
};

}  // namespace

std::unique_ptr<KernelCheck> start_guard_check(Checker& checker, Launches& launches,
                                               bool has_pages) {
  return std::make_unique<GuardCheck>(checker, launches, has_pages);
}

}  // namespace igt::mem
