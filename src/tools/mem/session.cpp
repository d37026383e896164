#include "tools/mem/session.h"

#include "analysis/mem/mem_report.h"
#include "base/process.h"
#include "base/strings.h"
#include "build_info.h"
#include "cli/installation.h"
#include "cli/options/program_options.h"
#include "gpu/drivers/sanitizer_search.h"
#include "record/mem/mem_recorder.h"

namespace igt {
namespace {

using Variables = std::map<std::string, std::string>;

constexpr const char* kDumpSwitch = "CUDA_ENABLE_COREDUMP_ON_EXCEPTION";
constexpr const char* kXlaAllocator = "XLA_PYTHON_CLIENT_ALLOCATOR";

// Where the driver writes a small core dump when a kernel hits a guard page. Nothing else says
// which kernel and instruction it was. The price: with dumps on, the driver can overlook a store's
// fault and wait for ever. No query, launch, allocation or wait from another thread wakes it.
class DumpFolder {
 public:
  DumpFolder() = default;
  DumpFolder(const DumpFolder&) = delete;
  DumpFolder& operator=(const DumpFolder&) = delete;
  ~DumpFolder() {
    if (path_.empty()) return;
    for (const auto& dump : glob_in(path_, "*")) unlink(dump.c_str());
    rmdir(path_.c_str());
  }

  // Does nothing where the user has asked for dumps of their own.
  void open(Variables& variables) {
    std::string path = "/tmp/igt-dumps-XXXXXX";
    if (environment_value(kDumpSwitch) == "1" || mkdtemp(path.data()) == nullptr) return;
    path_ = path;
    variables.insert({{kDumpsVariable, path_},
                      {kDumpSwitch, "1"},
                      {"CUDA_COREDUMP_FILE", path_ + "/%p"},
                      {"CUDA_COREDUMP_GENERATION_FLAGS",
                       "skip_global_memory,skip_shared_memory,skip_local_memory,"
                       "skip_constbank_memory,skip_abort"}});
  }

 private:
  std::string path_;
};

// Empty where the check is not to be exact, or cannot be.
std::string sanitizer_for(const MemOptions& options) {
  const auto path = find_sanitizer(options.sanitizer);
  if (!path && !options.sanitizer.empty()) {
    throw Error("--sanitizer: '" + options.sanitizer + "' has no libsanitizer-public.so",
                std::string(kSanitizerAdvice) + ".");
  }
  return options.settings.check == Check::kExact && kHasExactCheck ? path.value_or("") : "";
}

}  // namespace

int run_mem_session(const MemOptions& options) {
  Signals signals;
  Injection injection(library_folder(), {kCheckerName, kCheckerName}, options.opencl_hook);
  MemRecorder recorder(signals, options.wait_for_all);
  Variables variables{{kKernelVariable, options.kernels},
                      {kAllocatorsVariable, join(options.allocators, "\n")},
                      {kSanitizerVariable, sanitizer_for(options)}};
  // XLA's own pool hides its buffers. With this one, the driver hands out each.
  if (environment_value(kXlaAllocator).empty()) variables[kXlaAllocator] = "cuda_async";
  CollectSettings settings;
  settings.mem = options.settings;
  settings.stacks = options.whole_stacks;
  int status = 0;
  std::optional<Outputs> outputs;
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
    status = recorder.record(program, settings, start_ns);
  }
  if (recorder.left_survivors()) injection.keep_libraries();

  MemFindings& findings = recorder.findings();
  for (const std::string& allocator : options.allocators) {
    if (findings.facts.count("allocator " + allocator) > 0) continue;
    findings.warnings.push_back("No call of the allocator '" + allocator +
                                "' was seen. It must be called through the dynamic linker, under "
                                "the name that 'nm -D' shows; otherwise use igt_mem_register");
  }
  findings.has_kernel_filter = !options.kernels.empty();
  const Triaged triaged = triage(findings, options.suppressions, options.leak_check);
  const int64_t launches = findings.launches_checked + findings.launches_passed_over;
  if (status != 0 && launches == 0 && findings.allocations == 0 && findings.errors.empty())
    outputs->keep_earlier_files();
  const MemVerdict verdict = verdict_on(findings, triaged, options.leak_check, status);
  const bool written = outputs->write(make_mem_report(
      findings, triaged,
      {options.command, kVersion, status, options.leak_check, verdict, options.kernels}));
  signals.follow_ctrl_c(status);
  if (!written || findings.losses.count(Counter::kCollectorUnavailable) > 0) return kIgtFailed;
  if (status != 0 || verdict.kind == MemVerdict::kClean) return status;
  return verdict.kind == MemVerdict::kErrors ? options.error_status : kIgtFailed;
}

}  // namespace igt
