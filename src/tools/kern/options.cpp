#include "tools/kern/options.h"

#include <fmt/core.h>
#include <unistd.h>

#include <utility>

#include "base/strings.h"
#include "cli/installation.h"
#include "tools/kern/launch_words.h"

namespace igt {
namespace {

constexpr const char* kFooter =
    R"(FILE is a cubin, a fatbin, PTX, an AMD code object or offload bundle, or a
program, object, library or folder that holds them. No GPU is needed.

Examples:
  igt kern --binary kernel_cache.bin
  igt kern --arch sm_90 --sort registers --top 10 libcublas.so
  igt kern --kernel blur --block 32,32 --dynamic-shared 64K --device orin ./app
  igt kern --launches report1.igt ./app
  igt kern --baseline old/libmine.so libmine.so
  igt kern ~/.triton/cache

Cost: mostly that of decompressing the binary. Nothing is run.
The figures are in docs/performance.md.

Exit status: 0, also with warnings; 1 a launch would fail, or a kernel got
worse; 2 bad usage, a file or a part of one cannot be read, or a trace's
launches could not all be checked.)";

// A bare name that is not in the current folder may be a program on PATH, or an example.
std::string find_binary(const std::string& name) {
  if (contains(name, "/") || path_exists(name)) return name;
  if (const auto program = find_on_path(name)) return *program;
  const std::string example = examples_folder() + "/" + name;
  if (!name.empty() && path_exists(example)) return example;
  throw Error("there is no '" + name + "' in the current folder, on PATH or among igt's examples",
              "Give its path.");
}

void add_listing_options(CommandLine& line, KernOptions& options) {
  line.direct_option("--binary", "FILE", "Read FILE; may be repeated",
                     [&](const std::string& name) { options.binaries.push_back(name); });
  line.option("--kernel", "REGEX", "Keep the kernels whose names or symbols match",
              [&](const std::string& text) { options.query.kernels.emplace(text); });
  line.option("--arch", "LIST",
              "Keep the code for these, such as sm_90,gfx90a. With\na launch to check, they are "
              "its devices",
              [&](const std::string& text) { add_targets(text, options.query.archs); });
  line.option("--sort", "KEY",
              "name (default), or the worst first by registers,\nspills, occupancy, shared, stack, "
              "local, constant\nor instructions",
              [&](const std::string& text) {
                std::vector<std::string> keys = measure_names();
                keys.emplace_back("name");
                const size_t key = parse_choice(text, keys);
                options.sort = key < measures().size() ? &measures()[key] : nullptr;
              });
  line.option("--top", "N", "Keep the first N rows of each list; 0 keeps all",
              [&](const std::string& text) {
                options.top = static_cast<size_t>(parse_integer(text, 0, INT32_MAX));
              });
  line.flag("--disassemble", options.disassemble,
            "Add nvdisasm's listing, and the instruction mix");
  line.direct_option("--nvdisasm", "FILE", "Use that one, not the one on PATH or in the toolkit",
                     [&](const std::string& path) {
                       if (access(path.c_str(), X_OK) != 0)
                         throw errno_error("cannot run '" + path + "'");
                       options.nvdisasm = path;
                     });
}

template <class Part>
void set_once(std::optional<Part>& part, const Part& value) {
  if (part)
    throw Error("it is given twice", "To check several launches, list them for --launches.");
  part = value;
}

// A setting that was meant for another command could let a check pass.
void warn_of_hidden_filters(const CommandLine& line, KernOptions& options) {
  const auto warn = [&](const char* name, const char* variable) {
    if (line.was_typed(name)) return;
    options.warnings.push_back(fmt::format(
        "--{} is set by {} or by igt.toml, so some code may be left out", name, variable));
  };
  if (options.query.kernels) warn("kernel", "IGT_KERNEL");
  if (!options.query.archs.empty()) warn("arch", "IGT_ARCH");
}

void add_launch_options(CommandLine& line, KernOptions& options, Launch& launch) {
  line.direct_option("--device", "LIST",
                     "Use the code that these GPUs would run, and fail\nwhere there is none: "
                     "sm_86, h100, orin, gfx90a",
                     [&](const std::string& text) { add_targets(text, options.query.devices); });
  line.direct_option("--block", "X[,Y[,Z]]", "Check a launch with this many threads in a block",
                     [&](const std::string& text) { set_once(launch.block, parse_dims(text)); });
  line.direct_option("--grid", "X[,Y[,Z]]", "The grid's size, in blocks",
                     [&](const std::string& text) { set_once(launch.grid, parse_dims(text)); });
  line.direct_option("--cluster", "X[,Y[,Z]]", "The cluster's size, in blocks",
                     [&](const std::string& text) { set_once(launch.cluster, parse_dims(text)); });
  line.direct_option("--dynamic-shared", "BYTES", "Dynamic shared memory, such as 4096 or 64K",
                     [&](const std::string& text) {
                       set_once(launch.dynamic_shared_bytes, parse_shared_bytes(text));
                     });
  line.flag("--shared-opt-in", launch.shared_opt_in,
            "The program opts in to over 48 KiB of dynamic\nshared memory");
  line.direct_option("--launches", "FILE",
                     "Check the launches of a TOML file or a trace; may\nbe repeated",
                     [&](const std::string& path) { options.launch_files.push_back(path); });
}

void add_baseline_options(CommandLine& line, KernOptions& options,
                          std::vector<std::string>& gates) {
  line.direct_option("--baseline", "FILE", "Compare with an older build; may be repeated",
                     [&](const std::string& name) { options.baselines.push_back(name); });
  line.option(
      "--fail-on", "LIST",
      "What must not get worse: keys of --sort, or none\n(default: registers,spills,occupancy)",
      [&](const std::string& text) {
        std::vector<std::string> keys = measure_names();
        keys.emplace_back("none");
        for (const std::string& word : split(text, ','))
          gates.push_back(keys[parse_choice(std::string(trim(word)), keys)]);
      });
}

}  // namespace

std::optional<KernOptions> parse_kern_options(const std::vector<std::string>& words) {
  KernOptions options;
  Launch launch;
  std::vector<std::string> gates;
  CommandLine line({"kern", "FILE...",
                    "Read kernels' resources and occupancy, and check launches before they run.",
                    kFooter});
  add_listing_options(line, options);
  add_launch_options(line, options, launch);
  add_baseline_options(line, options, gates);
  add_output_options(line, options.output);
  const auto operands = line.parse(words, CommandLine::Operands::kAnywhere);
  if (!operands) return std::nullopt;

  options.binaries.insert(options.binaries.end(), operands->begin(), operands->end());
  if (options.binaries.empty())
    throw Error("no binary to read", "Name one, as in 'igt kern --binary kernel_cache.bin'.");
  for (auto* names : {&options.binaries, &options.baselines})
    std::transform(names->begin(), names->end(), names->begin(), find_binary);

  warn_of_hidden_filters(line, options);
  KernQuery& query = options.query;
  if (launch.block || launch.grid || launch.cluster || launch.dynamic_shared_bytes)
    query.launch = launch;
  if (!options.launch_files.empty() && (query.launch || line.was_typed("shared-opt-in"))) {
    throw Error("--launches takes each launch from its file, and not from flags",
                "Leave out the one or the other.");
  }
  if ((query.launch || !options.launch_files.empty()) && query.devices.empty())
    std::swap(query.devices, query.archs);
  for (Target& device : query.devices) device.suffix = 0;  // it is code that has one, not a chip

  if (line.was_typed("fail-on") && options.baselines.empty()) {
    throw Error("--fail-on needs a build to compare with", "Add --baseline OLD.");
  }
  if (!gates.empty()) options.gates = {gates.begin(), gates.end()};
  options.gates.erase("none");
  return options;
}

}  // namespace igt
