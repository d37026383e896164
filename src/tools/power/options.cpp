#include "tools/power/options.h"

#include "base/strings.h"
#include "base/units.h"
#include "cli/options/program_options.h"

namespace igt {
namespace {

constexpr const char* kFooter =
    R"(It records until Ctrl-C, for --duration, or while PROGRAM runs. Options end at
PROGRAM. Each can also be set as IGT_NAME or in igt.toml.

Examples:
  igt power                              live curves, until Ctrl-C
  igt power --duration 30 -o power.csv   150 rows for each GPU
  igt power python train.py              what the run cost, and its throttling
  igt power --device 1 --interval 1s     one GPU, once a second
  igt power --prometheus 9400            serve http://127.0.0.1:9400/metrics
  igt prof --power ./app                 energy by kernel and by range

Overhead: a few readings of each sensor for each row, outside the program.
The figures are in docs/performance.md.

Exit status: 0; 2 bad usage, no sensor, or an output failed. Once PROGRAM is to
run: its own, or 128 + its signal; 125 igt failed; 126 it cannot be executed;
127 it was not found.)";

ListenAddress parse_address(const std::string& text) {
  const size_t colon = text.rfind(':');
  ListenAddress address;
  if (colon != std::string::npos && colon > 0) address.host = text.substr(0, colon);
  const bool bracketed = starts_with(address.host, "[") && ends_with(address.host, "]");
  if (bracketed) address.host = address.host.substr(1, address.host.size() - 2);
  try {
    if (address.host.empty() || (!bracketed && contains(address.host, ":"))) throw Error("no host");
    address.port = static_cast<uint16_t>(parse_integer(text.substr(colon + 1), 0, UINT16_MAX));
  } catch (const Error&) {
    throw Error("'" + text + "' is not a port, or a host and a port",
                "Write it like 9400, 0.0.0.0:9400 or [::1]:9400.");
  }
  return address;
}

}  // namespace

std::optional<PowerOptions> parse_power_options(const std::vector<std::string>& words) {
  PowerOptions options;
  CommandLine line({"power", "[PROGRAM [ARGS...]]",
                    "Record the power, temperature, clocks and throttling of GPUs.", kFooter});
  add_target_option(line, options.command);
  add_output_options(line, options.output);
  line.option("--duration", "TIME",
              "Stop after TIME: seconds, or like 5min. A program\nruns on to its end",
              [&](const std::string& text) {
                options.duration_ns = parse_positive_duration_ns(text, kSecond);
              });
  line.option("--interval", "TIME", "Between samples: milliseconds, or like 2s\n(default: 200)",
              [&](const std::string& text) {
                options.interval_ns = parse_positive_duration_ns(text, kMillisecond);
              });
  add_sensor_options(
      line, options.sensors, "--device",
      "Only these, by index or UUID; a list, or repeated.\nIndices are nvidia-smi's, not CUDA's");
  // Not from a file: one in the current folder must not be able to open a port.
  line.direct_option("--prometheus", "[HOST:]PORT",
                     "Serve the readings at /metrics, on loopback unless\nHOST is given",
                     [&](const std::string& text) { options.prometheus = parse_address(text); });
  line.flag("--no-live", options.no_live, "Draw no curves on the terminal");
  add_remote_options(line, options.remote);
  const auto operands = line.parse(words, CommandLine::Operands::kEndOptions);
  if (!operands) return std::nullopt;
  options.remote.settings = line.given();

  options.command.insert(options.command.end(), operands->begin(), operands->end());
  if (!options.command.empty()) require_program(options.command, "power");
  for (const std::string& name : options.output.names) {
    if (options.output.format_of(name)) continue;
    throw Error("igt power writes no trace, such as '" + name + "'",
                "End the name in .csv, .json, .txt or .html, or use 'igt prof --power'.");
  }
  return options;
}

}  // namespace igt
