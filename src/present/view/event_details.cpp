#include "present/view/event_details.h"

#include "analysis/vocabulary.h"

namespace igt {

Value EventDetails::of(LaneKind kind, const Datum& entry) {
  if (kind == LaneKind::kError)
    return Object{{"kind", "error"}, {"first", entry.row}, {"count", entry.batch}};
  if (rows_ == nullptr || batch_ != entry.batch) rows_ = &trace_.load_again(entry.batch, decoder_);
  batch_ = entry.batch;
  Object fields;
  std::visit(
      [&](const auto& table) {
        using Row = RowOf<decltype(table)>;
        if constexpr (std::is_same_v<Row, Work> || std::is_same_v<Row, Call> ||
                      std::is_same_v<Row, Range>)
          fields = describe_({0, trace_.run_of(batch_), table.at(entry.row)});
        if constexpr (std::is_same_v<Row, HostSample>) fields = describe(table.at(entry.row));
        if constexpr (std::is_same_v<Row, HostSample> || std::is_same_v<Row, Work>)
          add_stack(fields, table.at(entry.row).stack);
      },
      *rows_);
  const auto is_own = [](const auto& field) {
    return field.first == "start_ns" || field.first == "duration_ns" || field.first == "name" ||
           field.first == "correlation";
  };
  fields.erase(std::remove_if(fields.begin(), fields.end(), is_own), fields.end());
  return fields;
}

Object EventDetails::describe(const HostSample& sample) const {
  const Process* process = trace_.catalog().find_process(sample.process);
  return {{"kind", "sample"},
          {"state", word_for(sample.state)},
          {"run", trace_.run_of(batch_)},
          {"pid", process != nullptr ? Value(process->pid) : Value()},
          {"thread", sample.thread}};
}

void EventDetails::add_stack(Object& fields, FrameId stack) {
  if (stack == 0) return;
  fields.emplace_back("stack", stack);
  stacks_.insert(stack);
}

}  // namespace igt
