#include "gpu/machine.h"

#include <tuple>

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "base/strings.h"
#include "gpu/drivers/probes.h"

namespace igt {
namespace {

constexpr int64_t kDriverPatienceNs = 30 * kSecond;

std::optional<int64_t> number_after(const char* path, std::string_view label, int base = 10) {
  const auto text = read_file(path);
  const size_t at = text ? text->find(label) : std::string::npos;
  if (!text || at == std::string::npos) return std::nullopt;
  return std::strtoll(text->c_str() + at + label.size(), nullptr, base);
}

void take_finding(std::vector<std::string> fields, Machine& machine) {
  fields.resize(6);
  const std::string& key = fields[0];
  const auto number = [&](size_t i) { return std::strtoll(fields[i].c_str(), nullptr, 10); };
  if (key == "device") {
    machine.devices.push_back({fields[1], fields[2], fields[3],
                               fields[1] == "cuda" ? machine.nvidia_driver : fields[4],
                               number(5) > 0 ? std::optional<int64_t>(number(5)) : std::nullopt});
  }
  // CUDA's devices come first, in their own order.
  if (const auto ordinal = static_cast<size_t>(number(1)); ordinal < machine.devices.size()) {
    FoundCounters& counters = machine.devices[ordinal].counters;
    if (key == "counters")
      counters = {fields[2], split(fields[3], ' '), split(fields[4], ' '), "", ""};
    if (key == "no_counters") counters = {"", {}, {}, fields[2], fields[3]};
  }
  if (key == "cuda_driver") machine.cuda_driver = static_cast<int>(number(1));
  if (key == "cuda_error") machine.cuda_error = fields[1];
  if (key == "nvidia_driver") machine.nvidia_driver = fields[1];
  if (key == "cupti")
    std::tie(machine.cupti_version, machine.cupti_path) = std::tie(fields[1], fields[2]);
  if (key == "cupti_tried") machine.cupti_tried.push_back(fields[1]);
  if (key == "virtual_gpu") machine.virtual_gpu = true;
  if (key == "sensor") machine.sensors.push_back(fields[1]);
  if (key == "sensors_tried") machine.sensors_tried = fields[1];
  if (key == "mig") machine.mig = true;
}

std::string container_kind() {
  if (!environment_value("KUBERNETES_SERVICE_HOST").empty()) return "Kubernetes";
  if (path_exists("/.singularity.d")) return "Apptainer";
  if (path_exists("/run/.containerenv")) return "Podman";
  if (path_exists("/.dockerenv")) return "Docker";
  return std::string(
      trim(read_file("/run/systemd/container").value_or(environment_value("container"))));
}

void examine_host(Machine& machine) {
  constexpr int kSysAdminBit = 21;
  constexpr int kPerfmonBit = 38;
  const int64_t capabilities = number_after("/proc/self/status", "CapEff:", 16).value_or(0);
  machine.is_admin = ((capabilities >> kSysAdminBit | capabilities >> kPerfmonBit) & 1) != 0;
  machine.ptrace_scope =
      static_cast<int>(number_after("/proc/sys/kernel/yama/ptrace_scope", "").value_or(0));
  if (const auto level = number_after("/proc/sys/kernel/perf_event_paranoid", "")) {
    machine.perf_event_paranoid = static_cast<int>(*level);
  }
  machine.has_nvidia_module = path_exists("/proc/driver/nvidia");
  if (const auto admin = number_after("/proc/driver/nvidia/params", "RmProfilingAdminOnly:")) {
    machine.counters_need_admin = *admin != 0;
  }
  machine.container = container_kind();
  machine.wsl = contains(read_file("/proc/sys/kernel/osrelease").value_or(""), "microsoft");
}

}  // namespace

Machine examine_machine(const std::string& cupti) {
  Machine machine;
  const auto ask = [&](const char* driver, const std::function<std::string()>& probe) {
    const auto answer = run_isolated(probe, kDriverPatienceNs);
    if (!answer) machine.broken_drivers.emplace_back(driver);
    for (const auto& line : split(answer.value_or(""), '\n'))
      take_finding(split(line, '\t'), machine);
  };
  ask("NVML", probe_nvml);
  ask("CUDA", [&] { return probe_cuda(cupti); });
  if (!machine.devices.empty()) ask("CUPTI", [&] { return probe_counters(cupti); });
  ask("OpenCL", probe_opencl);
  ask("A sensor", probe_sensors);
  machine.opencl_loader = find_opencl_loader();
  examine_host(machine);
  return machine;
}

}  // namespace igt
