#include "analysis/rules/user_rules.h"
#include "base/strings.h"
#include "cli/outputs/outputs.h"
#include "cli/trace_input.h"
#include "tools/igt/commands.h"

namespace igt {
namespace {

constexpr size_t kBytesHeld = 64 << 20;

constexpr const char* kQueryFooter =
    R"x(The SQL is one SELECT in SQLite's dialect. The main tables are kernels, copies,
api_calls, ranges and counters, each with name, start_ns and duration_ns. With
several files, the column 'file' tells their rows apart.

Examples:
  igt query report1.igt "SELECT name, sum(duration_ns) FROM kernels GROUP BY 1"
  igt query --format=csv trace.json.gz "SELECT * FROM copies WHERE bytes < 4096"
  igt query --tables

Cost: it grows with the rows of the tables that the SQL names.
The figures are in docs/performance.md.

Exit status: 0 fine; 2 bad usage, bad SQL or bad input.)x";

using ForEachRow = std::function<void(const RowVisitor&)>;

Report report_of(const std::vector<std::string>& columns, const ForEachRow& rows) {
  Report report{"igt.query/1", {}, {{"columns", Array(columns.begin(), columns.end())}}, {}, {}};
  report.is_one_table = true;
  report.tables.push_back(plain_text_table("Result", columns, rows));
  Table& data = report.tables.emplace_back(Table{"rows", "", {}, rows});
  for (const std::string& name : columns) data.columns.push_back({name, ""});
  return report;
}

void list_tables(const RowVisitor& visit) {
  for (const RecordTable& table : record_tables()) {
    std::vector<std::string> names;
    for (const RecordColumn& column : table.columns) names.push_back(column.name);
    visit({table.name, join(names, " ") + " file"});
  }
}

// A small result is held, so that the SQL runs once. A large one is worked out again as it is
// written.
ForEachRow rows_of(const Queries::Query& query, bool& has_any) {
  auto held = std::make_shared<std::vector<TableRow>>();
  size_t bytes = 0;
  query.for_each_row([&](const std::vector<Cell>& cells) {
    for (const Cell& cell : cells) {
      const auto* text = std::get_if<std::string_view>(&cell);
      bytes += sizeof(Value) + (text != nullptr ? text->size() : 0);
    }
    held->push_back(row_of(cells));
    return bytes < kBytesHeld;
  });
  has_any = !held->empty();
  if (bytes < kBytesHeld)
    return [held](const RowVisitor& visit) { std::for_each(held->begin(), held->end(), visit); };
  return [&query](const RowVisitor& visit) {
    query.for_each_row([&](const std::vector<Cell>& cells) {
      visit(row_of(cells));
      return true;
    });
  };
}

}  // namespace

int run_query(const std::vector<std::string>& words) {
  OutputOptions output;
  InputOptions input;
  bool tables = false;
  CommandLine line({"query", "FILE... SQL", "Ask traces a question in SQL.", kQueryFooter});
  line.direct_flag("--tables", tables, "List the tables and their columns");
  add_output_options(line, output);
  add_narrowing_options(line, input);
  auto files = line.parse(words, CommandLine::Operands::kAnywhere);
  if (!files) return 0;
  Outputs outputs(output, Outputs::Mode::kAlone, getpid(), *files);
  if (tables) return outputs.write(report_of({"table", "columns"}, list_tables)) ? 0 : kBadInput;
  if (files->size() < 2 || (path_exists(files->back()) && !contains(files->back(), " "))) {
    throw Error("it takes a trace, and then the SQL",
                "Write it like: igt query report1.igt 'SELECT * FROM kernels LIMIT 5'");
  }

  Queries queries;
  const Queries::Query query = queries.prepare(files->back());
  files->pop_back();
  std::vector<std::string> warnings;
  for (const std::string& path : *files) {
    Trace trace = read_trace(path, input, output.quiet);
    queries.load(trace);
    add_input_warnings(trace, warnings);
  }
  bool has_any = false;
  Report report = report_of(query.columns(), rows_of(query, has_any));
  if (!has_any) report.banner.emplace_back("No rows");
  report.warnings = warnings;
  return outputs.write(report) ? 0 : kBadInput;
}

}  // namespace igt
