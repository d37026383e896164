// --print-gpu-trace and --print-api-trace: every event, by its start.
#include <fmt/core.h>

#include "analysis/vocabulary.h"
#include "base/clock.h"
#include "present/nvprof/results.h"
#include "trace/timeline.h"

namespace igt::nvprof {
namespace {

constexpr size_t kDeviceWidth = 15;

constexpr const char* kLegend =
    "\nRegs: Registers of each thread, as the device handed them out.\n"
    "SSMem: Static shared memory of each block.\n"
    "DSMem: Dynamic shared memory of each block.\n"
    "SrcMemType: The kind of memory that a copy reads.\n"
    "DstMemType: The kind of memory that a copy writes.\n";

std::vector<Heading> headings_for(const Choices& options) {
  const bool csv = options.layout.csv;
  std::vector<Heading> all{{"Start", Heading::kTime}, {"Duration", Heading::kTime}};
  if (options.gpu_trace) {
    for (const char* size : {"Grid", "Block"}) {
      if (!csv)
        all.push_back({size + std::string(" Size"), Heading::kText, size[0] == 'G' ? 19U : 14U});
      for (size_t i = 0; csv && i < 3; ++i)
        all.push_back({fmt::format("{} {}", size, "XYZ"[i]), Heading::kCount});
    }
    all.insert(all.end(), {{csv ? "Registers Per Thread" : "Regs*", Heading::kCount},
                           {csv ? "Static SMem" : "SSMem*", Heading::kBytes},
                           {csv ? "Dynamic SMem" : "DSMem*", Heading::kBytes},
                           {"Size", Heading::kBytes},
                           {"Throughput", Heading::kRate, 10},
                           {"SrcMemType", Heading::kText, 10},
                           {"DstMemType", Heading::kText, 10},
                           {"Device", Heading::kText, kDeviceWidth},
                           {"Context", Heading::kText},
                           {"Stream", Heading::kText}});
  }
  all.push_back({"Name", Heading::kName});
  if (csv) all.push_back({"Correlation_ID", Heading::kCount});
  return all;
}

Value memory_word(MemoryKind kind) {
  return word_at(kind, {nullptr, "Pageable", "Pinned", "Device", "Managed"});
}

class Lister {
 public:
  Lister(const Part& part, const RowVisitor& visit)
      : part_(part),
        visit_(visit),
        csv_(part.options.layout.csv),
        columns_(headings_for(part.options).size()) {}

  void run() {
    for_each_in_time_order(part_.trace, [&](const Event& event) {
      end_ranges(event.time_ns);
      std::visit([&](const auto& row) { add(event.time_ns, row); }, event.row);
    });
    end_ranges(INT64_MAX);
  }

 private:
  void emit(int64_t time_ns, Value duration, TableRow middle, std::string name,
            uint32_t correlation) {
    TableRow row{time_ns - *(first_ns_ = first_ns_.value_or(time_ns)), std::move(duration)};
    row.insert(row.end(), middle.begin(), middle.end());
    row.resize(columns_ - (csv_ ? 2 : 1));
    row.emplace_back(std::move(name));
    if (csv_) row.push_back(value_if(correlation != 0, correlation));
    visit_(row);
  }

  void add_sizes(TableRow& row, bool known, uint64_t x, uint32_t y, uint32_t z) const {
    if (!csv_) return row.push_back(value_if(known, fmt::format("({} {} {})", x, y, z)));
    row.insert(row.end(), {value_if(known, x), value_if(known, y), value_if(known, z)});
  }

  void add(int64_t time_ns, const Work& work) {
    if (!part_.options.gpu_trace || !part_.has(work) ||
        (work.kind == WorkKind::kMigration && !part_.options.migrations))
      return;
    const Shape& shape = work.shape;
    const bool is_kernel = work.kind == WorkKind::kKernel,
               is_memset = work.kind == WorkKind::kMemset;
    const std::string device = part_.device_text(work.device);
    TableRow row;
    add_sizes(row, shape.grid_x != 0, shape.grid_x, shape.grid_y, shape.grid_z);
    add_sizes(row, shape.block_x != 0, shape.block_x, shape.block_y, shape.block_z);
    row.insert(
        row.end(),
        {value_if(is_kernel && (work.flags & Work::kHasRegisters) != 0, work.registers),
         value_if(is_kernel && (work.flags & Work::kHasShared) != 0, work.static_shared_bytes),
         value_if(is_kernel && work.has_dynamic_shared(), shape.dynamic_shared_bytes),
         value_if(work.sized(), work.bytes),
         value_if(work.sized() && work.duration_ns > 0, static_cast<double>(work.bytes) * kSecond /
                                                            static_cast<double>(work.duration_ns)),
         memory_word(is_memset ? work.target : work.source),
         is_memset ? Value() : memory_word(work.target),
         csv_ ? device : device.substr(0, kDeviceWidth), std::to_string(work.context),
         std::to_string(work.stream)});
    emit(time_ns, value_if(work.timed(), work.duration_ns), std::move(row),
         part_.name_of(work.name) +
             (is_kernel && !csv_ ? fmt::format(" [{}]", work.correlation) : ""),
         work.correlation);
  }

  void add(int64_t time_ns, const Call& call) {
    if (!part_.options.api_trace || !part_.has(call)) return;
    const bool is_launch = call.category == Category::kLaunch && !csv_;
    emit(time_ns, value_if(call.measured == 0, call.duration_ns), {},
         part_.name_of(call.name) + (is_launch ? fmt::format(" [{}]", call.correlation) : ""),
         call.correlation);
  }

  void add(int64_t time_ns, const Range& range) {
    if (!part_.options.api_trace || !part_.has(range)) return;
    const bool is_mark = (range.flags & Range::kMark) != 0;
    const std::string label =
        fmt::format("{} (Domain: {})", part_.name_of(range.name),
                    range.domain != 0 ? part_.name_of(range.domain) : "<unnamed>");
    emit(time_ns, {}, {}, (is_mark ? "[Marker] " : "[Range start] ") + label, 0);
    if (!is_mark) ends_.emplace(time_ns + range.duration_ns, label);
  }

  template <class Row>
  void add(int64_t /*time_ns*/, const Row& /*other*/) {}

  void end_ranges(int64_t until_ns) {
    for (; !ends_.empty() && ends_.begin()->first <= until_ns; ends_.erase(ends_.begin()))
      emit(ends_.begin()->first, {}, {}, "[Range end] " + ends_.begin()->second, 0);
  }

  const Part& part_;
  const RowVisitor& visit_;
  const bool csv_;
  const size_t columns_;
  std::optional<int64_t> first_ns_;
  std::multimap<int64_t, std::string> ends_;
};

}  // namespace

void print_traces(const Part& part) {
  const Choices& options = part.options;
  print_sheet(
      headings_for(options), [&](const RowVisitor& visit) { Lister(part, visit).run(); },
      options.layout, part.sink);
  if (options.gpu_trace && !options.layout.csv) part.sink(kLegend);
}

}  // namespace igt::nvprof
