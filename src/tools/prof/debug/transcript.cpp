#include "tools/prof/debug/transcript.h"

#include "base/unicode.h"
#include "cli/terminal/console.h"
#include "tools/prof/debug/language.h"

namespace igt::debug {
namespace {

std::string text_of(const Answer& answer, const TextOptions& look) {
  std::string text;
  for (const auto& line : answer.lines) text += printable(line) + "\n";
  render_text({"", {}, {}, answer.tables, {}}, look,
              [&](std::string_view piece) { text += piece; });
  return text;
}

// With a column for each field that any of them has.
Table table_of(const std::vector<Object>& events) {
  Fields<Object> fields;
  for (const Object& event : events) {
    for (const auto& member : event) {
      const std::string& key = member.first;
      const auto is_it = [&](const Field<Object>& field) { return field.column.key == key; };
      if (std::any_of(fields.begin(), fields.end(), is_it)) continue;
      fields.push_back({{key, ""}, [key](const Object& object) {
                          for (const auto& [name, value] : object) {
                            if (name == key) return value;
                          }
                          return Value();
                        }});
    }
  }
  return make_table<Object>("events", "", fields, events);
}

}  // namespace

Array rows_of(const Table& table) {
  Array rows;
  table.for_each_row([&](const TableRow& row) {
    Object object;
    for (size_t i = 0; i < row.size(); ++i) object.emplace_back(table.columns[i].key, row[i]);
    rows.emplace_back(std::move(object));
  });
  return rows;
}

Transcript::Transcript(const OutputOptions& options, pid_t pid,
                       const std::vector<std::string>& inputs)
    : quiet_(options.quiet),
      outputs_(options, Outputs::Mode::kBesideProgram, pid, inputs),
      text_outputs_(outputs_.take(Format::kText)) {}

void Transcript::begin_files() {
  if (text_files_) return;
  text_files_.emplace();
  for (OutputFile& output : text_outputs_) {
    text_files_->push_back(output.begin());
    output.show();
  }
  write_to_files(std::exchange(unwritten_, {}));
}

void Transcript::write_to_files(std::string_view text) {
  if (!text_files_) {
    unwritten_ += text;
    return;
  }
  for (size_t i = 0; i < text_files_->size(); ++i) {
    Fd& file = (*text_files_)[i];
    if (!file || write_all(file.get(), text)) continue;
    const Error error = errno_error("cannot write '" + text_outputs_[i].path() + "'");
    print_error(Error(error.what(), text_outputs_[i].give_up()));
    has_failed_ = true;
    file.reset();
  }
}

void Transcript::leave_prompt() {
  if (std::exchange(is_at_prompt_, false)) write_all(STDERR_FILENO, "\n");
}

void Transcript::begin_command(const std::string& text, bool was_typed) {
  is_at_prompt_ = false;
  if (text.empty()) return;
  command_ = text;
  const std::string echo = kPrompt + printable(text) + "\n";
  if (!was_typed && !quiet_) write_all(STDERR_FILENO, echo);
  write_to_files(echo);
}

void Transcript::keep(const Answer& answer) {
  if (answer.event.empty()) return;
  Object event{{"event", answer.event}, {"command", unless_empty(command_)}};
  event.insert(event.end(), answer.fields.begin(), answer.fields.end());
  for (const Table& table : answer.tables) {
    if (!table.key.empty()) event.emplace_back(table.key, rows_of(table));
  }
  events_.push_back(std::move(event));
}

void Transcript::add(const Answer& answer) {
  leave_prompt();
  write_all(STDERR_FILENO, text_of(answer, text_options_for(STDERR_FILENO)));
  if (!text_outputs_.empty()) write_to_files(text_of(answer, {}));
  keep(answer);
}

void Transcript::add_error(const Error& error) {
  leave_prompt();
  print_error(error);
  write_to_files(printable(std::string("error: ") + error.what() + ". " + error.fix()) + "\n");
  keep({"error", {{"message", error.what()}, {"fix", unless_empty(error.fix())}}, {}});
}

bool Transcript::finish(const std::vector<std::string>& program, std::optional<int> status,
                        bool made_calls, const std::vector<std::string>& warnings) {
  leave_prompt();
  const Report report{"igt.debug/1",
                      {},
                      {{"program", Array(program.begin(), program.end())}, {"exit_status", status}},
                      {table_of(events_)},
                      warnings};
  begin_files();
  render_warnings(report, {}, [&](std::string_view piece) { write_to_files(piece); });
  const bool never_started = status.value_or(0) != 0 && !made_calls;
  if (never_started) outputs_.keep_earlier_files();
  for (size_t i = 0; i < text_outputs_.size(); ++i) {
    if (!text_files_ || !(*text_files_)[i]) continue;
    never_started ? keep_earlier(text_outputs_[i]) : text_outputs_[i].commit();
  }
  return outputs_.write(report) && !has_failed_;
}

}  // namespace igt::debug
