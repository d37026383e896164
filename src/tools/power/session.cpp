#include "tools/power/session.h"

#include <poll.h>

#include "base/process.h"
#include "build_info.h"
#include "cli/exit_status.h"
#include "cli/installation.h"
#include "cli/options/program_options.h"
#include "cli/terminal/console.h"

namespace igt {
namespace {

std::vector<std::string> own_environment() {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) entries.emplace_back(*entry);
  return entries;
}

}  // namespace

PowerSession::PowerSession(const PowerOptions& options) : options_(options) {
  std::vector<std::string> inputs;
  if (!options.command.empty()) {  // forked before any driver is loaded, so it inherits none of one
    const Command command = command_for(options.command, examples_folder(), own_environment(),
                                        options.output.takes_standard_output());
    inputs.push_back(command.path);
    program_.emplace(command, signals_);
  }
  find_cards();
  open_outputs(inputs);
  if (options.prometheus) exporter_.emplace(*options.prometheus, sensors_, options.interval_ns);
}

void PowerSession::find_cards() {
  const SensorSearch search = find_sensors(options_.sensors.sysfs);
  if (search.sensors.empty()) throw no_sensor_error(search);
  sensors_ = choose_sensors(search.sensors, options_.sensors.devices);
  for (const auto& sensor : sensors_) {
    run_.cards.push_back({sensor->facts, {}});
    const std::string warning = interval_warning(sensor->facts, options_.interval_ns);
    if (!warning.empty()) run_.warnings.push_back(warning);
  }
  if (!options_.sensors.devices.empty()) return;
  for (const std::string& card : search.unreadable) run_.warnings.push_back("Left out " + card);
}

void PowerSession::open_outputs(const std::vector<std::string>& inputs) {
  OutputOptions output = options_.output;
  const bool data = output.takes_standard_output();
  bool json = (data && output.format == Format::kJson) || output.has_page();
  for (const std::string& name : output.names) {
    json |= output.format_of(name) == Format::kJson;
    only_csv_ &= output.format_of(name) == Format::kCsv;
  }
  only_csv_ &= !json && !options_.prometheus;
  csv_takes_standard_output_ = data && output.format == Format::kCsv;
  if (csv_takes_standard_output_) output.format.reset();  // the summary then goes beside the rows
  const bool beside = program_ || csv_takes_standard_output_;
  outputs_.emplace(output, beside ? Outputs::Mode::kBesideProgram : Outputs::Mode::kAloneWithText,
                   program_ ? program_->pid() : getpid(), inputs);
  if (json) spool_.emplace(sensors_.size());
}

void PowerSession::announce() const {
  if (exporter_ &&
      (!options_.output.quiet || options_.prometheus.value_or(ListenAddress()).port == 0)) {
    print_notice("Serving " + exporter_->url());
  }
  if (!options_.output.quiet && !program_ && !options_.duration_ns)
    print_notice("Recording until Ctrl-C");
}

// The summary repeats it, but a recording with no end must not keep it until then.
void PowerSession::warn(const std::string& warning) {
  if (program_ || options_.duration_ns) return;
  if (live_) live_->clear();
  render_warnings({"", {}, {}, {}, {warning}}, text_options_for(STDERR_FILENO),
                  [](std::string_view text) { write_all(STDERR_FILENO, text); });
}

void PowerSession::take(const Sampler::Batch& batch) {
  if (csv_) csv_->write(batch.samples);
  for (const PowerSample& sample : batch.samples) {
    run_.cards[sample.sensor].usage = sample.usage;
    if (spool_) spool_->add(sample);
    if (exporter_) exporter_->add(sample);
  }
  for (const std::string& warning : batch.warnings) {
    run_.warnings.push_back(warning);
    if (!batch.ended) warn(warning);
  }
  for (size_t i = 0; i < batch.counted.size(); ++i) run_.cards[i].counted = batch.counted[i];
  if (live_) live_->add(batch.samples);
  if (batch.ended && !run_.exit_status && program_) live_.reset();
}

void PowerSession::follow(Sampler& sampler) {
  for (bool over = false; !over;) {
    std::array<pollfd, 2> watched{
        {{signals_.descriptor(), POLLIN, 0}, {sampler.descriptor(), POLLIN, 0}}};
    poll(watched.data(), watched.size(), -1);
    if (watched[0].revents != 0) {
      signals_.relay_to(program_ ? program_->pid() : 0);
      if (program_) run_.exit_status = program_->poll_exit();
    }
    const Sampler::Batch batch = sampler.take();
    take(batch);
    over = program_ ? run_.exit_status.has_value()
                    : batch.ended || signals_.interrupted() ||
                          (only_csv_ && csv_ && csv_->all_dropped());
  }
  take(sampler.stop());
}

bool PowerSession::write_report() {
  const bool spooled = !spool_ || spool_->failure().empty();
  if (spool_ && !spooled) run_.warnings.push_back(spool_->failure());
  run_.version = kVersion;
  run_.host = host_name();
  run_.interval_ns = options_.interval_ns;
  run_.command = options_.command;
  run_.cpu_ns = read_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
  run_.peak_memory_bytes = own_peak_memory_bytes();
  const SampleSource samples = [this](size_t card, const auto& visit) {
    if (spool_) spool_->for_each(card, visit);
  };
  return outputs_ && outputs_->write(make_power_report(run_, samples)) && spooled;
}

int PowerSession::run() {
  announce();
  std::for_each(run_.warnings.begin(), run_.warnings.end(), [&](const auto& each) { warn(each); });
  Sampler sampler(sensors_, {options_.interval_ns, options_.duration_ns, true});
  run_.started_ns = read_clock_ns(CLOCK_REALTIME);
  if (program_) program_->start();  // first: a program that cannot start leaves old files alone
  if (outputs_) csv_.emplace(outputs_->take(Format::kCsv), csv_takes_standard_output_, run_.cards);
  const bool rows_on_terminal = csv_takes_standard_output_ && isatty(STDOUT_FILENO) != 0;
  if (Screen::is_possible() && !options_.no_live && !options_.output.quiet && !rows_on_terminal) {
    live_.emplace(sensors_, program_.has_value());
  }
  follow(sampler);
  live_.reset();
  exporter_.reset();

  // igt power does not see a program's work, so it takes an early failure to mean that there was
  // none.
  constexpr int64_t kStartUpNs = 2 * kSecond;
  const bool never_started = run_.exit_status.value_or(0) != 0 && !signals_.interrupted() &&
                             read_clock_ns(CLOCK_REALTIME) - run_.started_ns < kStartUpNs;
  if (outputs_ && never_started) outputs_->keep_earlier_files();
  if (csv_) csv_->finish(never_started);
  const bool written = write_report() && csv_ && !csv_->failed();
  if (!run_.exit_status) return written ? 0 : kBadInput;
  signals_.follow_ctrl_c(*run_.exit_status);
  return written ? *run_.exit_status : kIgtFailed;
}

}  // namespace igt
