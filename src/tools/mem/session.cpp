#include "tools/mem/session.h"

#include <filesystem>

#include "analysis/mem/mem_report.h"
#include "analysis/summary/summarizer.h"
#include "base/file.h"
#include "base/process.h"
#include "base/strings.h"
#include "build_info.h"
#include "cli/installation.h"
#include "cli/options/program_options.h"
#include "cli/outputs/saved_traces.h"
#include "cli/outputs/trace_copy.h"
#include "cli/outputs/trace_page.h"
#include "format/collect_settings.h"
#include "format/session_variables.h"
#include "gpu/drivers/sanitizer_search.h"
#include "record/program/dump_folder.h"
#include "record/recorder.h"

namespace igt {
namespace {

using Variables = std::map<std::string, std::string>;

constexpr const char* kXlaAllocator = "XLA_PYTHON_CLIENT_ALLOCATOR";
constexpr const char* kTritonLines = "TRITON_DISABLE_LINE_INFO";

// Empty where the check is not to be exact, or cannot be.
std::string sanitizer_for(const MemOptions& options) {
  const auto path = find_sanitizer(options.sanitizer);
  if (!path && !options.sanitizer.empty()) {
    throw Error("--sanitizer: '" + options.sanitizer + "' has no libsanitizer-public.so",
                std::string(kSanitizerAdvice) + ".");
  }
  return options.settings.check == Check::kExact && kHasExactCheck ? path.value_or("") : "";
}

// What a framework has cached may lack its PTX, so it compiles again, into a cache that is igt's.
void ask_for_ptx(Variables& variables) {
  const std::string folder = cache_folder("kernels");
  std::error_code failure;
  std::filesystem::create_directories(folder, failure);
  if (!failure) std::filesystem::permissions(folder, std::filesystem::perms::owner_all, failure);
  const bool is_usable = !failure && folder[0] == '/';
  variables[kRewritingVariable] = is_usable ? folder : "uncached";
  variables[is_usable ? "CUPY_CACHE_DIR" : "CUPY_CACHE_IN_MEMORY"] =
      is_usable ? folder + "/cupy" : "1";
  if (is_usable) variables["NUMBA_CACHE_DIR"] = folder + "/numba";
  variables["JAX_ENABLE_COMPILATION_CACHE"] = "false";
  // Each of the hundreds of kernels that XLA would try costs a compilation, and the checks would
  // distort its choice. Its untuned Triton products are four times as slow as cuBLAS's.
  if (const std::string flags = environment_value("XLA_FLAGS");
      !contains(flags, "autotune") && (flags.empty() || starts_with(flags, "-")))
    variables["XLA_FLAGS"] =
        "--xla_gpu_autotune_level=0 --xla_gpu_enable_triton_gemm=false " + flags;
  if (!environment_value(kTritonLines).empty()) variables[kTritonLines] = "0";
}

void state_options(const MemOptions& options, Recording& recording) {
  state_run_facts(recording, options.command);
  recording.state(fact::kMemoryCheck, true);
  recording.state(fact::kLeakCheckOption, kLeakChecks[static_cast<size_t>(options.leak_check)]);
  const MemSettings& settings = options.settings;
  const std::array is_on{settings.finds_races, settings.finds_unwritten, settings.checks_barriers};
  std::vector<std::string> more;
  for (size_t i = 0; i < is_on.size(); ++i) {
    if (is_on[i]) more.emplace_back(kMoreCheckNames.at(i));
  }
  if (!more.empty()) recording.state(fact::kMoreChecks, join(more, ","));
  if (!options.kernels.empty()) recording.state(fact::kKernelOption, options.kernels);
}

// What is known only once the program has ended.
void finish_recording(const MemOptions& options, Recording& recording) {
  const auto name = [&](const std::string& text) {
    return recording.name_id(Recording::NameKind::kLabel, text);
  };
  for (const SuppressionRule& rule : options.suppressions.rules)
    recording.add(Suppression{now_ns(), name(rule.kind), name(rule.pattern)});
  for (const std::string& allocator : options.allocators) {
    if (recording.catalog().fact(fact::kAllocatorSeen.of(allocator))) continue;
    recording.note("No call of the allocator '" + allocator +
                   "' was seen. It must be called through the dynamic linker, under "
                   "the name that 'nm -D' shows; otherwise use igt_mem_register");
  }
  recording.flush();
  recording.add(own_cost());
  recording.flush();
  recording.stop_saving();
}

}  // namespace

int run_mem_session(const MemOptions& options) {
  Signals signals;
  Injection injection(library_folder(), {kCheckerName, kCheckerName}, options.opencl_hook);
  Recording recording;
  state_options(options, recording);
  Summarizer summarizer(recording.catalog(), {});
  std::optional<Outputs> outputs;
  SavedTraces traces;
  std::optional<TraceCopy> for_page;
  if (options.output.has_page()) for_page.emplace(true);
  bool has_allocated = false;
  recording.observe([&](const Rows& rows, uint16_t run) {
    summarizer.add(rows, run);
    if (std::holds_alternative<std::vector<MemoryEvent>>(rows) &&
        !std::exchange(has_allocated, true))
      traces.show();
  });
  RecorderOptions how;
  how.collect.mem = options.settings;
  how.collect.stacks = options.whole_stacks;
  how.wait_for_all = options.wait_for_all;
  Recorder recorder(recording, signals, how, {});

  Variables variables{{kKernelVariable, options.kernels},
                      {kAllocatorsVariable, join(options.allocators, "\n")},
                      {kSanitizerVariable, sanitizer_for(options)}};
  // XLA's own pool hides its buffers. With this one, the driver hands out each.
  if (environment_value(kXlaAllocator).empty()) variables[kXlaAllocator] = "cuda_async";
  if (kHasCudaChecker && options.settings.check != Check::kGuard && !options.settings.skips_inline)
    ask_for_ptx(variables);
  int status = 0;
  {
    DumpFolder dumps;
    if (kHasCudaChecker && variables[kSanitizerVariable].empty()) {
      if (options.core_dump) dumps.open(variables);
      injection.stay_unannounced();
    }
    const Command command = command_for(options.command, examples_folder(),
                                        injection.environment(recorder.session(), variables),
                                        options.output.takes_standard_output());
    recorder.prepare();
    Program program(command, signals);
    std::vector<std::string> inputs = options.suppression_files;
    inputs.push_back(command.path);
    outputs.emplace(options.output, Outputs::Mode::kBesideProgram, program.pid(), inputs);
    const int64_t start_ns = now_ns();
    program.start();
    traces.begin(outputs->traces());
    if (traces.first() != nullptr || for_page) {
      recording.save_to([&](const std::string& bytes) {
        if (for_page) for_page->push(bytes);
        return traces.push(bytes, true);
      });
    }
    status = recorder.record(program, 1, start_ns);
  }
  if (recorder.left_survivors()) injection.keep_libraries();
  finish_recording(options, recording);

  Summary summary = summarizer.summary();
  const MemCheck check(summary);
  const MemFindings& found = check.findings;
  const bool did_nothing = status != 0 &&
                           found.launches_checked + found.launches_passed_over == 0 &&
                           !has_allocated && found.errors.empty();
  const bool saved = traces.finish(recording, did_nothing);
  if (!saved) summary.notes.push_back(recording.catalog().notes().back().text);
  if (did_nothing) outputs->keep_earlier_files();
  const Report report = make_mem_report(check);
  TracePage page({}, options.output.quiet);
  if (auto trace = for_page ? for_page->take() : std::nullopt) page.add(std::move(*trace));
  const bool written =
      outputs->write(report, [&](const Sink& sink) { page.write(&report, "", sink); });
  traces.announce(options.output.quiet);
  signals.follow_ctrl_c(status);
  if (!written || !saved || recording.counted(LossStat::kCollectorUnavailable) > 0)
    return kIgtFailed;
  if (status != 0 || check.verdict.kind == MemVerdict::kClean) return status;
  return check.verdict.kind == MemVerdict::kErrors ? options.error_status : kIgtFailed;
}

}  // namespace igt
