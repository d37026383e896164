#pragma once

#include "analysis/power/power_report.h"
#include "cli/outputs/output_file.h"

namespace igt {

// Writes each row as it comes, so that a kill loses at most the last.
class CsvOutputs {
 public:
  // Begins the files, and writes the headings. The cards must outlive it.
  CsvOutputs(std::vector<OutputFile> files, bool to_standard_output,
             const std::vector<Card>& cards);

  // An output that fails gets its error printed, and is dropped.
  void write(const std::vector<PowerSample>& samples);

  // The rows take the place of what the files held, unless that is to be kept.
  void finish(bool keeps_earlier_files);

  bool failed() const { return failed_; }
  bool all_dropped() const { return had_any_ && targets_.empty(); }

 private:
  struct Target {
    OutputFile* output;  // null for standard output
    Fd file;
  };

  void write_text(const std::string& text);

  std::vector<OutputFile> files_;
  const std::vector<Card>& cards_;
  const Fields<CardSample> fields_;
  std::vector<Target> targets_;
  bool had_any_ = false, failed_ = false;
};

}  // namespace igt
