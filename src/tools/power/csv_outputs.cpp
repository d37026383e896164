#include "tools/power/csv_outputs.h"

#include "base/error.h"
#include "cli/outputs/outputs.h"
#include "cli/terminal/console.h"

namespace igt {

CsvOutputs::CsvOutputs(std::vector<OutputFile> files, bool to_standard_output,
                       const std::vector<Card>& cards)
    : files_(std::move(files)), cards_(cards), fields_(csv_sample_fields(cards)) {
  for (OutputFile& file : files_) {
    targets_.push_back({&file, file.begin()});
    file.show();
  }
  if (to_standard_output) targets_.push_back({nullptr, Fd()});
  had_any_ = !targets_.empty();
  TableRow headings;
  for (const auto& field : fields_) headings.emplace_back(field.column.key);
  write_text(csv_line(headings));
}

void CsvOutputs::write(const std::vector<PowerSample>& samples) {
  if (targets_.empty()) return;
  std::string text;
  TableRow row(fields_.size());
  for (const PowerSample& sample : samples) {
    for (size_t i = 0; i < row.size(); ++i)
      row[i] = fields_[i].get({cards_[sample.sensor].facts, sample.row});
    text += csv_line(row);
  }
  write_text(text);
}

void CsvOutputs::finish(bool keeps_earlier_files) {
  for (const Target& target : targets_) {
    if (target.output == nullptr) continue;
    keeps_earlier_files ? keep_earlier(*target.output) : target.output->commit();
  }
}

void CsvOutputs::write_text(const std::string& text) {
  const auto fails = [&](const Target& target) {
    if (write_all(target.file ? target.file.get() : STDOUT_FILENO, text)) return false;
    if (errno == EPIPE) return true;  // its reader has had enough, as head does
    const bool is_file = target.output != nullptr;
    const Error error = errno_error(is_file ? "cannot write '" + target.output->path() + "'"
                                            : "cannot write to standard output");
    print_error(
        Error(error.what(), is_file ? target.output->give_up() : "It holds the rows until now."));
    failed_ = true;
    return true;
  };
  targets_.erase(std::remove_if(targets_.begin(), targets_.end(), fails), targets_.end());
}

}  // namespace igt
