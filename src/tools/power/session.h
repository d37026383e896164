#pragma once

#include "record/power/sampler.h"
#include "record/program/program.h"
#include "tools/power/csv_outputs.h"
#include "tools/power/live_view.h"
#include "tools/power/options.h"
#include "tools/power/sample_spool.h"

namespace igt {

// One 'igt power'. Making it finds the sensors and opens the outputs, so whatever would be refused
// is refused before anything is recorded or run.
class PowerSession {
 public:
  explicit PowerSession(const PowerOptions& options);

  // Returns igt's exit status.
  int run();

 private:
  void find_cards();
  void open_outputs(const std::vector<std::string>& inputs);
  void announce() const;
  void follow(Sampler& sampler);
  void take(const Sampler::Batch& batch);
  void warn(const std::string& warning);
  bool write_report();

  const PowerOptions& options_;
  Signals signals_;
  Sensors sensors_;
  PowerRun run_;
  std::optional<Program> program_;
  std::optional<Outputs> outputs_;
  bool csv_takes_standard_output_ = false;
  bool only_csv_ = true;  // nothing else needs the samples
  std::optional<SampleSpool> spool_;
  std::optional<Exporter> exporter_;
  std::optional<CsvOutputs> csv_;
  std::optional<LiveView> live_;
};

}  // namespace igt
