#include "tools/prof/session.h"

#include <fmt/core.h>

#include "analysis/counters/counter_report.h"
#include "base/exit_signal.h"
#include "base/process.h"
#include "base/strings.h"
#include "base/units.h"
#include "build_info.h"
#include "cli/outputs/trace_page.h"
#include "cli/terminal/console.h"
#include "format/rank.h"
#include "record/rank_facts.h"
#include "remote/link.h"
#include "tools/prof/counter_facts.h"

namespace igt {

Session::Session(const ProfOptions& options, const std::vector<std::string>& command, bool attaches)
    : options_(options),
      attaches_(attaches),
      summarizer_(recording_.catalog(), options.report.summary),
      recorder_(recording_, signals_, options.recorder,
                [this](const std::string& extension) { return export_summary(extension); }),
      steering_(options, recording_, recorder_,
                [this](DumpEnding ending) { return make_dump(std::move(ending)); }) {
  if (options.live) live_.emplace(recording_.catalog(), options.report.top, !attaches);
  recording_.observe([this](const Rows& rows, uint16_t run) {
    summarizer_.add(rows, run);
    if (!has_seen_work_) look_for_work(rows);
    if (!options_.slow_limits.empty()) steering_.observe(rows);
    if (power_) power_->observe(rows);
    if (live_) live_->add(rows);
  });
  steering_.notify = [this](const std::string& text) { notify(text); };
  state_facts(command);
  if (!attaches) state_rank(recording_);
  state_counter_facts(options, recording_);
  if (options.power) find_power_sensors();
  if (!options.baseline.empty()) {
    baseline_ = read_side(options.baseline, {}, options.gate.warmup, options.output.quiet);
    // One that is of no use is refused now.
    if (!baseline_->failure.empty())
      throw Error(baseline_->failure + ", so it cannot be a baseline", "Record it again.");
    compare(*baseline_, *baseline_, options.gate);
  }
}

// As with counters, a machine that has none still gets its times.
void Session::find_power_sensors() {
  recording_.fact("option.power", "true");
  const SensorSearch search = find_sensors(options_.sensors.sysfs);
  if (search.sensors.empty()) {
    const Error error = no_sensor_error(search);
    recording_.note(std::string("No power was recorded: ") + error.what() + ". " + error.fix());
    return;
  }
  if (options_.recorder.collect.counters.mode != Mode::kTrace) {
    recording_.note(
        "Reading counters draws power too, which the energies include. --mode trace leaves it out");
  }
  const auto& choices = options_.sensors.devices;
  power_.emplace(recording_, recorder_.devices(), choose_sensors(search.sensors, choices),
                 !choices.empty());
}

void Session::notify(const std::string& text) {
  if (live_) live_->clear();
  print_notice(text);
}

void Session::state_facts(const std::vector<std::string>& command) {
  std::string words;
  for (const auto& word : command) words.append(word).push_back('\0');
  recording_.fact("command", words);
  recording_.fact("mode", "trace");
  recording_.fact("host", host_name());
  recording_.fact("started", utc_text(std::time(nullptr)) + "Z");
  recording_.fact("version.igt", kVersion);
  const RecorderOptions& recorder = options_.recorder;
  if (!options_.trace.empty()) recording_.fact("option.trace", join(options_.trace, ","));
  if (recorder.collect.only_marked) recording_.fact("option.inject", "true");
  if (recorder.delay_ns > 0) recording_.fact("option.delay_ns", std::to_string(recorder.delay_ns));
  if (recorder.duration_ns && !attaches_)
    recording_.fact("option.duration_ns", std::to_string(*recorder.duration_ns));
  if (recorder.collect.stacks) recording_.fact("option.stacks", "true");
  if (options_.report.operators) recording_.fact("option.ops", "true");
  if (recorder.sample_interval_ns)
    recording_.fact("option.cpu_interval_ns", std::to_string(*recorder.sample_interval_ns));
  if (options_.keep) recording_.fact("option.keep_last", options_.keep_text);
  if (geteuid() == 0 && !environment_value("SUDO_UID").empty()) recording_.fact("sudo", "true");
}

bool Session::needs_trace() const {
  return baseline_ || options_.keep || options_.print_instead || !options_.rules->empty() ||
         options_.output.has_page();
}

void Session::open_outputs(pid_t pid, const std::string& program) {
  std::vector<std::string> inputs = options_.baseline;
  inputs.push_back(program);
  outputs_.emplace(options_.output, Outputs::Mode::kBesideProgram, pid, inputs);
  const auto rank = attaches_ ? std::nullopt : own_rank();
  if (outputs_->traces().empty() && !options_.no_save) {
    outputs_->traces().push_back(
        OutputFile::numbered("report", rank ? fmt::format("-rank{}.igt", rank->number) : ".igt"));
  }
  // One summary on the launcher's terminal is enough.
  outputs_->prints_only_warnings =
      rank && rank->number > 0 && !outputs_->traces().empty() && !options_.output.format;
  if (outputs_->traces().empty()) copy_.emplace(options_.report.explain || needs_trace());
}

void Session::start_saving() {
  for (OutputFile& file : outputs_->traces()) traces_.emplace_back(file);
  if (options_.keep) {
    flight_.emplace(recording_, *options_.keep);
  } else {
    recording_.save_to([this](const std::string& bytes) { return save(bytes, false); });
  }
  const std::string first = traces_.empty() ? "" : traces_.front().file.path();
  steering_.begin(first.substr(0, first.rfind('/') + 1));
  recorder_.on_step = [this] { steering_.step(); };
  recorder_.on_tick = [this] { tick(); };
}

// Until there is some, an earlier trace keeps its name.
void Session::look_for_work(const Rows& rows) {
  const auto* calls = std::get_if<std::vector<Call>>(&rows);
  has_seen_work_ =
      calls != nullptr
          ? std::any_of(calls->begin(), calls->end(),
                        [](const Call& call) { return call.category == Category::kLaunch; })
          : std::holds_alternative<std::vector<Work>>(rows);
  if (!has_seen_work_ || flight_) return;
  for (SavedTrace& trace : traces_) trace.file.show();
}

bool Session::save(const std::string& bytes, bool waits) {
  if (copy_) copy_->push(bytes);
  bool taken = true;
  for (SavedTrace& trace : traces_) taken &= trace.writer.push(bytes, waits);
  saved_bytes_ += taken ? bytes.size() : 0;
  return taken;
}

void Session::tick() {
  if (power_) power_->tick();
  if (flight_) flight_->tick();
  steering_.tick();
  if (live_) live_->tick(recorder_.is_paused());
  if (!flight_ && copy_ && copy_->is_given_up()) recording_.stop_saving();
  const int64_t launches = recorder_.counters().measured_launches();
  if (launches > 0)
    progress_.show("Measured " + count_of(launches, "launch", "launches") + pass_text);
}

void Session::begin_run(int64_t start_ns) {
  if (options_.timeout_ns && !attaches_) recorder_.end_at(start_ns + *options_.timeout_ns);
  if (!power_ || recording_.muted()) return;
  power_->begin_run(start_ns + options_.recorder.delay_ns,
                    attaches_ ? std::nullopt : options_.recorder.duration_ns);
}

void Session::end_run() {
  if (recorder_.has_timed_out()) recording_.note(kTimeoutNote);
  if (power_) power_->end_run();
}

Dump Session::make_dump(DumpEnding ending) {
  if (flight_) return flight_->dump(std::move(ending));
  if (traces_.empty())
    throw Error("its igt keeps no trace", "Record with --keep-last, or without --no-save.");
  Fd file = traces_.front().file.read_back();
  if (!file) throw Error("cannot read '" + traces_.front().file.path() + "' back");
  return {chunks_in_file(std::move(file), saved_bytes_), recording_.catalog(), ending};
}

// False where it could not be written.
bool Session::settle(SavedTrace& trace) {
  OutputFile& file = trace.file;
  auto failure = trace.writer.finish();
  try {
    if (!failure && !keeps_earlier_files_) file.commit();
  } catch (const Error&) {
    failure = errno_text();
  }
  if (!failure && !path_exists(file.path())) failure = "it was removed while the program ran";
  if (failure) {
    recording_.note(fmt::format(
        "Cannot write '{}': {}. This summary is whole. {} Choose another place with -o FILE.igt",
        file.path(), *failure, file.give_up()));
  }
  return !failure;
}

bool Session::finish_saving(int status) {
  if (!flight_)
    recording_.add(End{read_clock_ns(CLOCK_PROCESS_CPUTIME_ID), own_peak_memory_bytes()});
  recording_.flush();
  if (flight_) {
    DumpEnding ending;
    const auto signal = signal_in_status(status);
    ending.reason =
        signal ? fmt::format("signal {} ended the program", *signal) : steering_.pending_reason();
    flight_->dump(ending).write([&](std::string_view bytes) { save(std::string(bytes), true); });
  }
  recording_.stop_saving();
  keeps_earlier_files_ = status != 0 && !has_seen_work_;
  const size_t count = traces_.size();
  traces_.remove_if([&](SavedTrace& trace) { return !settle(trace); });
  const bool saved = traces_.size() == count;
  if (!saved) recording_.add(Tally{"write_errors", 1, 1});
  return saved;
}

// Nothing where it lacks some of what the summary has, or went to a pipe.
std::optional<Trace> Session::reopen_trace() {
  if (recording_.counted(Counter::kUnwrittenChunks) > 0) return std::nullopt;
  try {
    if (copy_) return copy_->take();
    if (traces_.empty()) return std::nullopt;
    return Trace(traces_.front().file.read_back(), traces_.front().file.path());
  } catch (const Error&) {
    return std::nullopt;
  }
}

// Returns 0, or the status for a gate that failed or for a failure of igt's own.
int Session::write_report(bool saved, bool ended_well) {
  if (auto trace = options_.print_instead ? reopen_trace() : std::nullopt) {
    options_.print_instead(*trace, keeps_earlier_files_);
    return 0;
  }
  Summary summary = summarizer_.summary();
  const bool is_large = summary.launches() > kLaunchesExplainedUnasked && !options_.report.explain;
  const bool asks_more = baseline_ || !options_.rules->empty();
  std::optional<Trace> trace =
      is_large && !needs_trace() && summary.devices_exact() ? std::nullopt : reopen_trace();
  if (trace && saved && (flight_ || !summary.devices_exact()))
    summary = summarize(*trace, options_.report.summary);

  Explanation explanation =
      trace ? explain(*trace, summary, options_.report.explain) : too_large_to_explain();
  if (!trace && !is_large) explanation.absent_because = "the trace could not be read back";
  Side side;
  Diff diff;
  bool answered = true;
  try {
    if (asks_more && !trace) throw Error("the trace could not be read back");
    if (asks_more) options_.rules->load(*trace);
    answered = options_.rules->apply(explanation, summary.notes);
    if (baseline_) {
      add_trace(side, *trace, options_.gate.warmup);
      diff = compare(*baseline_, side, options_.gate);
    }
  } catch (const Error& error) {
    summary.notes.push_back(std::string(baseline_ ? "--baseline" : "--rules") +
                            " was not applied: " + error.what());
    diff.undecided_because = summary.notes.back();
    answered = false;
  }
  Report report = make_summary_report(summary, options_.report, &explanation);
  if (baseline_) add_gate_result(report, diff, *baseline_);
  TracePage page({options_.report, options_.gate}, options_.output.quiet);
  if (trace && options_.output.has_page()) page.add(std::move(*trace));
  const bool written =
      outputs_->write(report, [&](const Sink& sink) { page.write(&report, "", sink); });
  if (!written) return kIgtFailed;
  return !answered || !diff.passes() || (ended_well && !meets_requirement(summary)) ? 1 : 0;
}

std::string Session::export_summary(const std::string& extension) const {
  const Summary summary = summarizer_.summary();
  std::string text;
  const Format format = format_of_extension(extension).value_or(Format::kJson);
  render(make_summary_report(summary, options_.report),
         format == Format::kHtml ? Format::kJson : format, {},
         [&](std::string_view piece) { text += piece; });
  return text;
}

bool Session::meets_requirement(const Summary& summary) const {
  const bool applies = options_.counters.required && !summary.fact("counters.asked").empty();
  const std::string shortfall = applies ? shortfall_of(summary) : "";
  if (!shortfall.empty()) {
    print_error(Error("--require-metrics is not met",
                      shortfall + " Times alone pass only without --require-metrics."));
  }
  return shortfall.empty();
}

int Session::finish(int status) {
  recorder_.finish_counters();
  progress_.clear();
  if (live_) live_->clear();
  steering_.finish();
  const bool saved = finish_saving(status);
  if (keeps_earlier_files_) outputs_->keep_earlier_files();
  const int verdict = write_report(saved, status == 0);
  const bool names_traces =
      !options_.output.quiet && environment_value(remote::kRemoteVariable).empty();
  for (SavedTrace& each : traces_) {
    if (keeps_earlier_files_ && each.file.replaces()) {
      keep_earlier(each.file);
    } else if (names_traces) {
      print_notice("Trace saved as " + each.file.path());
    }
  }
  return saved && recording_.counted(Counter::kCollectorUnavailable) == 0 ? verdict : kIgtFailed;
}

}  // namespace igt
