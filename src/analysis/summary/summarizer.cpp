#include "analysis/summary/summarizer.h"

#include <utility>

#include "analysis/summary/device_totals.h"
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
    : catalog_(catalog), options_(std::move(options)) {
  for (const Analysis* each : all_analyses()) {
    if (each->make_totals != nullptr) totals_.push_back(each->make_totals(catalog, options_));
  }
}

void Summarizer::add(const Rows& rows, uint16_t run) {
  if (run > run_) {
    for (const auto& each : totals_) each->end_run(run_is_repeat());
    run_ = run;
  }
  for (const auto& each : totals_) each->add(rows);
}

bool Summarizer::run_is_repeat() const {
  const auto run = catalog_.runs().find(run_);
  return catalog_.runs().size() >= 2 && run != catalog_.runs().end() && ended_well(run->second);
}

Summary Summarizer::summary() const {
  Summary summary;
  NameCopies names(catalog_);
  for (const auto& each : totals_) each->add_to(summary, names, run_is_repeat());
  for (const auto& [id, run] : catalog_.runs()) {
    summary.runs.push_back(run);
    summary.repeats.runs += ended_well(run) ? 1 : 0;
  }
  for (const auto& [key, row] : catalog_.facts()) summary.facts.texts[key] = row.value;
  if (options_.kernels) summary.facts.set(fact::kKernelFilter, options_.kernels->expression());
  for (const Note& note : catalog_.notes()) summary.notes.push_back(note.text);
  for (const auto& [key, absence] : catalog_.absences()) {
    const Device* device = catalog_.find_device(absence.device);
    summary.absences.push_back({absence, device != nullptr ? device->name : ""});
  }
  for (const auto& [start_ns, pause] : catalog_.pauses()) {
    ++summary.pauses;
    add_to(summary.paused_ns, pause.duration_ns);
  }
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
