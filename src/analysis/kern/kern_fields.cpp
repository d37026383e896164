#include "analysis/kern/kern_fields.h"

#include <fmt/core.h>

#include <cmath>

#include "analysis/vocabulary.h"
#include "gpu/containers/member.h"

namespace igt {
namespace {

Value array_of(const std::optional<Dims>& dims) {
  return dims ? Value(Array(dims->begin(), dims->end())) : Value();
}
Value text_of(const std::optional<Dims>& dims) { return dims ? Value(dims_text(*dims)) : Value(); }
Value percent_of(double percent) { return std::round(percent * 100) / 100; }

Column json_only(const char* key) { return {key, "", Style::kNumber, false, true}; }

Column if_room(const char* heading) { return {"", heading, Style::kNumber, true}; }

template <class Member>
auto of(Member Kernel::* member) {
  return [member](const KernelRow& row) { return Value(row.kernel->*member); };
}

Fields<KernelRow>::value_type origin_field() {
  return {{"", "From", Style::kText, true},
          [](const KernelRow& row) { return unless_empty(origin_of(*row.kernel)); }};
}

Value dynamic_text(const Kernel& kernel) {
  if (kernel.launch_shared_bytes) return kernel.launch_shared_bytes;
  return value_if(kernel.dynamic_shared >= DynamicShared::kLikely,
                  kernel.dynamic_shared == DynamicShared::kYes ? "yes" : "likely");
}

Value bounds_text(const Kernel& kernel) {
  if (kernel.required_block) return "=" + dims_text(*kernel.required_block);
  if (!kernel.bound_threads || kernel.format == CodeFormat::kAmd) return {};
  return std::to_string(*kernel.bound_threads) +
         (kernel.bound_blocks ? "," + std::to_string(*kernel.bound_blocks) : "");
}

Value parameters_of(const Kernel& kernel) {
  Array all;
  all.reserve(kernel.parameters.size());
  for (const Parameter& each : kernel.parameters)
    all.emplace_back(Object{{"offset_bytes", each.offset}, {"bytes", each.bytes}});
  return all;
}

// `of_data` gives the columns their keys, and `of_text` their headings.
template <class Row>
Fields<Row> fit_fields(bool of_data, bool of_text) {
  using R = const Row&;
  const auto column = [&](const char* key, const char* heading, Style style = Style::kNumber,
                          bool optional = false) {
    return Column{of_data ? key : "", of_text ? heading : "", style, optional};
  };
  const auto of_occupancy = [](auto get) {
    return [get](R r) { return r.fit.occupancy ? Value(get(*r.fit.occupancy)) : Value(); };
  };
  const auto of_next = [](auto get) {
    return [get](R r) { return r.fit.next ? Value(get(*r.fit.next)) : Value(); };
  };
  Fields<Row> fields{
      {column("blocks_per_sm", "Blocks/SM", Style::kNumber, true),
       of_occupancy([](auto& o) { return o.blocks; })},
      {column("warps_per_sm", "Warps/SM", Style::kNumber, true),
       of_occupancy([](auto& o) { return o.warps; })},
      {column("occupancy_pct", "Occupancy", Style::kPercent),
       of_occupancy([](auto& o) { return percent_of(o.percent); })},
      {column("limited_by", "Limited by", Style::kText),
       of_occupancy([](auto& o) { return name_of(o.limit); })},
      {column("best_block_threads", "Best block", Style::kNumber, true),
       [](R r) { return r.fit.best_block_threads; }},
      {column("registers_to_save", ""), of_next([](auto& n) { return n.registers; })},
      {column("shared_bytes_to_save", ""), of_next([](auto& n) { return n.shared_bytes; })},
      {column("next_block_threads", ""), of_next([](auto& n) { return n.other_block; })},
      {column("next_occupancy_pct", ""), of_next([](auto& n) { return percent_of(n.percent); })}};
  if (of_text) {
    fields.push_back({column("", "Next step", Style::kText, true), of_next([](auto& n) {
                        return fmt::format("{:.3g}%: save {}", n.percent, saving_text(n));
                      })});
  }
  return fields;
}

}  // namespace

std::string arch_text(const Kernel* kernel, const Target& device) {
  if (kernel == nullptr) return device.name();
  const std::string code =
      kernel->target.name() + (kernel->format == CodeFormat::kPtx ? " PTX" : "");
  return is_kind_of(kernel->target, device) ? code : code + " on " + device.name();
}

Fields<KernelRow> kernel_fields() {
  using R = const KernelRow&;
  return Fields<KernelRow>{
             {{"name", ""}, [](R r) { return r.kernel->name->text; }},
             {{"mangled", ""}, [](R r) { return r.kernel->name->symbol; }},
             {{"arch", ""}, [](R r) { return r.kernel->target.name(); }},
             {{"format", ""},
              [](R r) { return word_at(r.kernel->format, {"cubin", "ptx", "amdgpu"}); }},
             {{"device", ""}, [](R r) { return r.device.name(); }},
             {{"registers", ""}, of(&Kernel::registers)},
             {{"scalar_registers", ""}, of(&Kernel::scalar_registers)},
             {{"shared_bytes", ""}, of(&Kernel::shared_bytes)},
             {{"reserved_shared_bytes", ""},
              [](R r) {
                return value_if(r.kernel->format == CodeFormat::kCubin,
                                r.kernel->reserved_shared_bytes);
              }},
             {{"dynamic_shared", ""},
              [](R r) {
                return word_at(r.kernel->dynamic_shared, {"unknown", "no", "likely", "yes"});
              }},
             {{"dynamic_shared_bytes", ""}, of(&Kernel::launch_shared_bytes)},
             {{"stack_bytes", ""}, of(&Kernel::stack_bytes)},
             {{"stack_unbounded", ""},
              [](R r) { return value_if(r.kernel->stack_is_unbounded, true); }},
             {{"spill_store_bytes", ""}, of(&Kernel::spill_store_bytes)},
             {{"spill_load_bytes", ""}, of(&Kernel::spill_load_bytes)},
             {{"spilled_registers", ""}, of(&Kernel::spilled_registers)},
             {{"local_bytes", ""}, of(&Kernel::local_bytes)},
             {{"instructions", ""}, of(&Kernel::instructions)},
             {{"max_threads", ""}, [](R r) { return r.fit.max_threads; }},
             {{"barriers", ""}, of(&Kernel::barriers)},
             {{"parameter_bytes", ""}, of(&Kernel::parameter_bytes)},
             {{"constant_bytes", ""}, of(&Kernel::constant_bytes)},
             {{"module_constant_bytes", ""}, of(&Kernel::module_constant_bytes)},
             {{"bound_threads", ""}, of(&Kernel::bound_threads)},
             {{"bound_blocks", ""}, of(&Kernel::bound_blocks)},
             {{"bound_registers", ""}, of(&Kernel::bound_registers)},
             {{"bound_cluster_blocks", ""}, of(&Kernel::bound_cluster_blocks)},
             {{"required_block", ""}, [](R r) { return array_of(r.kernel->required_block); }},
             {{"cluster", ""}, [](R r) { return array_of(r.kernel->cluster); }},
             {{"block_threads", ""}, [](R r) { return r.fit.block_threads; }}} +
         fit_fields<KernelRow>(true, false) +
         Fields<KernelRow>{
             {{"relocatable", ""}, [](R r) { return value_if(!r.kernel->is_linked, true); }},
             {{"file", ""}, [](R r) { return r.kernel->module->path; }},
             {{"object", ""}, [](R r) { return unless_empty(r.kernel->module->member.object); }},
             {{"offset_bytes", ""}, [](R r) { return r.kernel->module->member.offset; }},
             {json_only("parameters"), [](R r) { return parameters_of(*r.kernel); }},
             {json_only("instruction_mix"),
              [](R r) {
                return r.listing ? Value(Object(r.listing->mix.begin(), r.listing->mix.end()))
                                 : Value();
              }},
             {json_only("listing"), [](R r) {
                return r.listing ? Value(Array(r.listing->lines.begin(), r.listing->lines.end()))
                                 : Value();
              }}};
}

Fields<KernelRow> resource_fields(const std::vector<KernelRow>& rows) {
  using R = const KernelRow&;
  // A column that is all zeros is left out.
  const auto used = [&](auto member) {
    const bool is_used =
        std::any_of(rows.begin(), rows.end(), [&](R r) { return r.kernel->*member > 0U; });
    return [member, is_used](R r) { return value_if(is_used, r.kernel->*member); };
  };
  return {{{"", "Name", Style::kName}, [](R r) { return r.kernel->name->text; }},
          {{"", "Arch", Style::kText}, [](R r) { return arch_text(r.kernel, r.device); }},
          origin_field(),
          {{"", "Regs"}, of(&Kernel::registers)},
          {if_room("Scalar"), of(&Kernel::scalar_registers)},
          {{"", "Shared"}, of(&Kernel::shared_bytes)},
          {{"", "Dynamic"}, [](R r) { return dynamic_text(*r.kernel); }},
          {{"", "Stack"},
           [](R r) {
             return r.kernel->stack_is_unbounded ? Value("unbounded")
                                                 : Value(r.kernel->stack_bytes);
           }},
          {{"", "Spills"}, used(&Kernel::spill_store_bytes)},
          {{"", "Spilled regs"}, used(&Kernel::spilled_registers)},
          {{"", "Local"}, used(&Kernel::local_bytes)},
          {if_room("Instrs"), of(&Kernel::instructions)},
          {if_room("Max block"), [](R r) { return r.fit.max_threads; }},
          {if_room("Bounds"), [](R r) { return bounds_text(*r.kernel); }},
          {if_room("Cluster"), [](R r) { return text_of(r.kernel->cluster); }},
          {if_room("Barriers"), of(&Kernel::barriers)},
          {if_room("Params"), of(&Kernel::parameter_bytes)},
          {if_room("Const"), of(&Kernel::constant_bytes)}};
}

Fields<KernelRow> occupancy_fields() {
  using R = const KernelRow&;
  return Fields<KernelRow>{
             {{"", "Name", Style::kName}, [](R r) { return r.kernel->name->text; }},
             {{"", "Arch", Style::kText}, [](R r) { return arch_text(r.kernel, r.device); }},
             origin_field(),
             {{"", "Block"}, [](R r) { return r.fit.block_threads; }}} +
         fit_fields<KernelRow>(false, true);
}

Fields<LaunchRow> launch_fields() {
  using R = const LaunchRow&;
  const auto dynamic_bytes = [](R r) {
    return r.kernel != nullptr ? dynamic_shared_of(*r.kernel, *r.launch)
                               : r.launch->dynamic_shared_bytes;
  };
  return Fields<LaunchRow>{
             {{"name", "Name", Style::kName}, [](R r) { return r.name->text; }},
             {{"mangled", ""}, [](R r) { return r.name->symbol; }},
             {{"verdict", "Verdict", Style::kText},
              [](R r) { return word_at(r.verdict, {"fails", "unsure", "ok"}); }},
             {{"arch", ""},
              [](R r) { return r.kernel != nullptr ? Value(r.kernel->target.name()) : Value(); }},
             {{"device", ""}, [](R r) { return unless_empty(r.device.name()); }},
             {{"", "Arch", Style::kText},
              [](R r) { return unless_empty(arch_text(r.kernel, r.device)); }},
             {{"origin", "From", Style::kText, true}, [](R r) { return unless_empty(r.origin); }},
             {{"place", "", Style::kText}, [](R r) { return unless_empty(r.launch->place); }},
             {{"calls", "Calls", Style::kNumber, true},
              [](R r) { return value_if(r.launch->count > 0, r.launch->count); }},
             {{"error", ""}, [](R r) { return unless_empty(r.launch->error); }},
             {{"grid", ""}, [](R r) { return array_of(r.launch->grid); }},
             {{"block", ""}, [](R r) { return array_of(r.launch->block); }},
             {{"cluster", ""}, [](R r) { return array_of(r.launch->cluster); }},
             {{"dynamic_shared_bytes", ""}, dynamic_bytes},
             {{"block_threads", ""}, [](R r) { return r.fit.block_threads; }},
             {{"", "Grid"}, [](R r) { return text_of(r.launch->grid); }},
             {{"", "Block"},
              [](R r) {
                return r.launch->block ? text_of(r.launch->block) : Value(r.fit.block_threads);
              }},
             {{"", "Dynamic"},
              [=](R r) { return value_if(dynamic_bytes(r) > 0U, dynamic_bytes(r)); }}} +
         fit_fields<LaunchRow>(true, true);
}

Fields<Change> change_fields() {
  using C = const Change&;
  const auto number = [](C c, double value) {
    return c.measure == nullptr       ? Value()
           : c.measure->more_is_worse ? Value(static_cast<int64_t>(value))
                                      : percent_of(value);
  };
  const auto shown = [](C c, double value) {
    return c.measure != nullptr ? Value(c.measure->text(value)) : Value();
  };
  return {{{"name", "Name", Style::kName}, [](C c) { return c.kernel->text; }},
          {{"change", "Change", Style::kText},
           [](C c) { return word_at(c.kind, {"worse", "better", "added", "removed"}); }},
          {{"arch", "Arch", Style::kText}, [](C c) { return c.arch; }},
          {{"measure", "Measure", Style::kText},
           [](C c) { return c.measure != nullptr ? Value(c.measure->name) : Value(); }},
          {{"before", ""}, [=](C c) { return number(c, c.before); }},
          {{"after", ""}, [=](C c) { return number(c, c.after); }},
          {{"", "Before"}, [=](C c) { return shown(c, c.before); }},
          {{"", "After"}, [=](C c) { return shown(c, c.after); }}};
}

}  // namespace igt
