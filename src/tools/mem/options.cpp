#include "tools/mem/options.h"

#include <fcntl.h>

#include "base/error.h"
#include "base/numbers.h"
#include "base/pattern.h"
#include "base/strings.h"
#include "base/units.h"
#include "cli/options/program_options.h"
#include "format/collect_settings.h"
#include "format/named_allocator.h"
#include "gpu/apis.h"

namespace igt {
namespace {

constexpr size_t kSuppressionByteLimit = 1 << 20;
constexpr int64_t kRedZoneLimit = 1 << 20;
constexpr uint32_t kRedZoneStep = 512;  // what CUDA aligns allocations to

constexpr const char* kFooter =
    R"(Options end at PROGRAM. Each can also be set as IGT_NAME or in igt.toml.

Examples:
  igt mem ./app --its-flag                 check every access, and sum up leaks
  igt mem --leak-check=full gaussian_demo  list each leak, and fail on any
  igt mem --check inline pytest            fast; libraries get only red zones
  igt mem --check all ./app                races, unwritten memory, barriers too
  igt mem --kernel 'blur.*' ./app          check only those kernels
  igt mem --stacks python train.py         name Python's lines too
  igt mem -o mem.json ./app                write JSON too
  igt mem -o run.igt ./app                 save a trace, for report or query

Build with -g, and with nvcc -lineinfo, to get source lines.

Cost: kernels that have PTX get inline checks, at near full speed once those are
compiled, which can take seconds for each. Under exact, the others, such as
PyTorch's and cuBLAS's, are slowed many times.
The figures are in docs/performance.md.

Exit status: the program's own, or 128 + its signal; 1 (--error-exitcode) where
it exits 0 and errors were found; 125 where it exits 0 and there is no verdict,
or igt failed; 126 the program cannot be executed; 127 it was not found.)";

void add_suppressions(const std::string& path, MemOptions& options) {
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text(kSuppressionByteLimit + 1, '\0');
  size_t filled = 0;
  for (ssize_t got = 1; got > 0; filled += static_cast<size_t>(got)) {
    got = file ? read(file.get(), &text[filled], text.size() - filled) : -1;
    if (got < 0) throw errno_error("cannot read '" + path + "'");
  }
  if (filled > kSuppressionByteLimit) {
    throw Error("'" + path + "' is too large", "A suppression file has at most 1 MiB.");
  }
  options.suppressions.add(std::string_view(text).substr(0, filled), path);
  options.suppression_files.push_back(path);
}

void add_checks(const std::string& text, MemSettings& settings) {
  enum { kRaces = static_cast<int>(Check::kGuard) + 1, kInit, kSync, kAll };
  int methods = 0;
  for (const std::string& word : split(text, ',')) {
    const auto choice = static_cast<int>(parse_choice(
        std::string(trim(word)), {"exact", "inline", "guard", "races", "init", "sync", "all"}));
    if (choice < kRaces && ++methods > 1) throw Error("exact, inline and guard exclude each other");
    if (choice < kRaces) settings.check = static_cast<Check>(choice);
    settings.finds_races |= choice == kRaces || choice == kAll;
    settings.finds_unwritten |= choice == kInit || choice == kAll;
    settings.checks_barriers |= choice == kSync || choice == kAll;
  }
}

void require_agreement(const MemSettings& settings) {
  if (settings.skips_inline && settings.check == Check::kInline)
    throw Error("--no-inline and --check inline exclude each other", "Leave one of them out.");
  if (settings.has_more_checks() && (settings.skips_inline || settings.check == Check::kGuard)) {
    throw Error("races, init and sync are checks that igt writes into kernels",
                "Leave out --no-inline and --check guard.");
  }
  if (settings.shadow_bytes != 0 && !settings.finds_races && !settings.finds_unwritten)
    throw Error("--shadow-limit is for --check races and --check init",
                "No other check has a shadow.");
  if (settings.watches_all_blocks && !settings.finds_races && !settings.finds_unwritten)
    throw Error("--all-blocks is for --check races and --check init",
                "The other checks cover every block.");
}

void add_checking_options(CommandLine& line, MemOptions& options) {
  MemSettings& settings = options.settings;
  line.option(
      "--check", "exact|inline|guard|races|init|sync|all,...",
      "For CUDA, how bounds are checked: exact (default),\ninline or guard. And what else is: "
      "races, init\n(uninitialized reads), sync (barriers), or all",
      [&](const std::string& text) { add_checks(text, settings); });
  line.flag("--all-blocks", settings.watches_all_blocks,
            "Look for races, and uninitialized shared memory, in\nevery block and not only the "
            "first and last");
  line.flag("--no-inline", settings.skips_inline,
            "Under exact, rewrite no kernel: leave them all to\nNVIDIA's Sanitizer API");
  line.flag("--no-shared", settings.skips_shared, "Do not check accesses to CUDA's shared memory");
  line.flag("--core-dump", options.core_dump,
            "Under guard, get a fault's line from the driver's\ncore dump. The driver can then "
            "hang at a fault");
  line.option("--leak-check", "no|summary|full",
              "Default: summary. full lists every stack, and\ncounts a leak as an error",
              [&](const std::string& text) {
                options.leak_check =
                    static_cast<LeakCheck>(parse_choice(text, {"no", "summary", "full"}));
              });
  line.option("--kernel", "REGEX", "Check only the kernels whose names match",
              [&](const std::string& text) { options.kernels = Pattern(text).expression(); });
  line.flag("--stacks", options.whole_stacks, "Take whole host stacks, with Python's frames");
  line.option("--suppressions", "FILE", "Leave out the findings that FILE names; may be\nrepeated",
              [&](const std::string& path) { add_suppressions(path, options); });
  line.option("--error-exitcode", "N", "The status where errors were found (default: 1)",
              [&](const std::string& text) {
                options.error_status = static_cast<int>(parse_integer(text, 0, 255));
              });
  line.option("--allocator", "FUNCTIONS",
              "A custom allocator in a shared library, such as\n'pool_get(_, size) pool_put(_, "
              "pointer)'; may be\nrepeated",
              [&](const std::string& text) {
                parse_named_allocator(text);
                options.allocators.push_back(text);
                if (options.allocators.size() > NamedAllocator::kLimit) {
                  throw Error("there are too many",
                              "Name at most " + std::to_string(NamedAllocator::kLimit) + ".");
                }
              });
  line.option("--red-zone", "SIZE", "The gap around each allocation (default: 512)",
              [&](const std::string& text) {
                const int64_t bytes = parse_bytes(text);
                if (bytes < 1 || bytes > kRedZoneLimit) throw Error("it must be from 1 to 1M");
                settings.red_zone_bytes =
                    static_cast<uint32_t>(round_up(static_cast<uint64_t>(bytes), kRedZoneStep));
              });
  line.option("--quarantine", "SIZE", "Freed memory to keep from reuse (default: 256M)",
              [&](const std::string& text) {
                settings.quarantine_bytes = static_cast<uint64_t>(parse_bytes(text));
              });
  line.option("--shadow-limit", "SIZE", "The GPU memory that races may use, and init too",
              [&](const std::string& text) {
                settings.shadow_bytes = static_cast<uint64_t>(parse_bytes(text));
                if (settings.shadow_bytes < 1 << 20) throw Error("it must be at least 1M");
              });
  line.direct_option("--sanitizer", "PATH", "The libsanitizer-public.so to use, or its folder",
                     [&](const std::string& path) { options.sanitizer = path; });
}

}  // namespace

std::optional<MemOptions> parse_mem_options(const std::vector<std::string>& words) {
  MemOptions options;
  options.sanitizer = environment_value("IGT_SANITIZER");
  CommandLine line({"mem", "PROGRAM [ARGS...]",
                    "Run a " + api_titles() + " program and find its bad accesses and leaks.",
                    kFooter});
  add_target_option(line, options.command);
  add_output_options(line, options.output);
  add_checking_options(line, options);
  add_following_options(line, options.wait_for_all, options.opencl_hook);
  add_remote_options(line, options.remote);
  const auto operands = line.parse(words, CommandLine::Operands::kEndOptions);
  if (!operands) return std::nullopt;
  options.remote.settings = line.given();
  options.command.insert(options.command.end(), operands->begin(), operands->end());
  require_agreement(options.settings);
  require_program(options.command, "mem");
  return options;
}

}  // namespace igt
