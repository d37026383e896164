#include "analysis/summary/summarizer.h"

#include <utility>

#include "base/error.h"
#include "trace/timeline.h"

namespace igt {
namespace {

bool ended_well(const Run& run) { return run.ended != 0 && run.exit_status == 0; }

std::map<DeviceKey, DeviceStats> devices_in_time_order(Trace& trace) {
  std::map<DeviceKey, DeviceStats> devices;
  DeviceTotals totals(trace.catalog());
  uint16_t run = 0;
  for_each_in_time_order(trace, [&](const Event& event) {
    if (event.run > run) {
      std::exchange(totals, DeviceTotals(trace.catalog())).add_to(devices);
      run = event.run;
    }
    if (const auto* work = std::get_if<Work>(&event.row)) totals.add(*work);
    if (const auto* memory = std::get_if<MemoryEvent>(&event.row)) totals.add(*memory);
  });
  totals.add_to(devices);
  return devices;
}

}  // namespace

Summarizer::Summarizer(const Catalog& catalog, SummaryOptions options)
    : catalog_(catalog), options_(std::move(options)), totals_(catalog, options_) {}

void Summarizer::add(const Rows& rows, uint16_t run) {
  if (run > run_) {
    totals_.end_run(run_is_repeat());
    run_ = run;
  }
  totals_.add(rows);
  ranks_.add(rows);
}

bool Summarizer::run_is_repeat() const {
  const auto run = catalog_.runs().find(run_);
  return catalog_.runs().size() >= 2 && run != catalog_.runs().end() && ended_well(run->second);
}

Summary Summarizer::summary() const {
  Summary summary;
  static_cast<Activity&>(summary) = totals_.result();
  summary.repeats.kernel_totals = totals_.kernel_totals_by_run(run_is_repeat());
  summary.repeats.kernel_clocks = totals_.kernel_clocks_by_run(run_is_repeat());
  for (const auto& [id, run] : catalog_.runs()) {
    summary.runs.push_back(run);
    summary.repeats.runs += ended_well(run) ? 1 : 0;
  }
  for (const auto& [id, process] : catalog_.processes()) {
    const auto launched = totals_.by_process().find(id);
    summary.processes.push_back(
        {process, launched != totals_.by_process().end() ? launched->second : Launched{}});
  }
  for (const auto& [key, fact] : catalog_.facts()) summary.facts[key] = fact.value;
  if (options_.kernels) summary.facts["kernel_filter"] = options_.kernels->expression();
  for (const Note& note : catalog_.notes()) summary.notes.push_back(note.text);
  for (const auto& [key, absence] : catalog_.absences()) {
    const Device* device = catalog_.find_device(absence.device);
    summary.absences.push_back({absence, device != nullptr ? device->name : ""});
  }
  for (const auto& [start_ns, pause] : catalog_.pauses()) {
    ++summary.pauses;
    add_to(summary.paused_ns, pause.duration_ns);
  }
  summary.job = ranks_.result();
  summary.tallies = catalog_.tallies();
  summary.cost = catalog_.end();
  return summary;
}

Summary summarize(Trace& trace, const SummaryOptions& options) {
  Summary summary = [&] {
    Summarizer summarizer(trace.catalog(), options);
    trace.read([&](const Rows& rows, uint16_t run) { summarizer.add(rows, run); });
    return summarizer.summary();
  }();
  try {
    if (!summary.devices_exact()) summary.devices = devices_in_time_order(trace);
  } catch (const Error& error) {
    summary.notes.push_back(std::string("Device figures are estimated: ") + error.what());
  }
  return summary;
}

}  // namespace igt
